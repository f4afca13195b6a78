/* Fetches the further pictures of the HTML page: the originals of copies, and samples of each
 * class. The main pass has only noted where they are. */
#include "src/commands/run.h"
#include "src/job/thread_pool.h"
#include "src/pipeline/lookup.h"

static bool fetch_original(struct run *run, struct finding *finding, struct error *err)
{
    const struct selector *selector = run->selector;
    const struct record_place place =
        record_index_find(finding->origin.is_in_test_set ? &selector->test_index : &selector->index,
                          finding->origin.ordinal);
    json_t *thumbnail = NULL;
    return fetch_thumbnail(finding->origin.is_in_test_set ? test_set_job(run) : &run->job, &place,
                           &thumbnail, err) &&
           (!thumbnail || json_object_set_new(finding->example, "original", thumbnail) == 0 ||
            fail_memory(err));
}

static bool fetch_all(void *context, struct error *err)
{
    struct run *run = context;
    struct results *results = &run->run_result.results;
    bool going = true;
    for (size_t i = 0; going && i < results->kept; i++) {
        struct finding *finding = &BUFFER_ITEMS(&results->findings, struct finding)[i];
        if (finding->origin.is_known && json_object_get(finding->example, "thumbnail") &&
            !json_object_get(finding->example, "original"))
            going = fetch_original(run, finding, err);
    }
    for (size_t i = 0; going && i < class_sample_count(&results->samples); i++) {
        struct class_sample *sample = class_sample_at(&results->samples, i);
        going = fetch_thumbnail(&run->job, &sample->place, &sample->thumbnail, err);
    }
    return going;
}

bool fetch_pictures(struct run *run, struct error *err)
{
    const bool is_needed = options_want_page(run->job.options) &&
                           (run->selector || run->run_result.results.samples.size > 0);
    run->job.dataset.listed_stamp = NULL;
    return !is_needed || run_long_step(&run->job, fetch_all, run, err);
}
