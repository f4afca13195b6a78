#include "include/shardvet.h"
#include "src/doctor/reports.h"
#include "src/doctor/toolkits.h"

static const char *const outcomes[] = {"not-run", "passed", "failed"};

static json_t *text_or_null(const char *text)
{
    return text && *text ? json_from_bytes(text) : json_null();
}

static json_t *version_or_null(int version)
{
    return version ? json_string(version_text(version).text) : json_null();
}

static json_t *count_if(bool is_known, uint64_t count)
{
    return is_known ? json_from_count(count) : json_null();
}

static json_t *problem_to_json(const struct problem *problem)
{
    return json_pack("{ss so so so so}", "name", problem->name, "gpu",
                     count_if(problem->gpu != NO_GPU, (uint64_t)problem->gpu), "framework",
                     text_or_null(problem->framework), "message",
                     json_from_bytes(problem->message.message), "cure",
                     json_from_bytes(problem->cure.message));
}

static json_t *driver_to_json(const struct facts *facts)
{
    const char *visible = facts->setup.visible_devices;
    return json_pack("{so so so}", "cuda", version_or_null(facts->setup.driver_version), "release",
                     text_or_null(facts->driver_release), "visible_devices",
                     visible ? json_from_bytes(visible) : json_null());
}

static json_t *gpu_to_json(const struct gpu_facts *gpu, int index)
{
    const struct gpu_model *model = &gpu->model;
    json_t *object = json_pack("{si so}", "index", index, "name", text_or_null(model->name));
    json_put(&object, "capability",
             text_or_null(model->capability ? capability_text(model->capability).text : NULL));
    json_put(&object, "total_bytes", count_if(model->memory > 0, model->memory));
    json_put(&object, "used_bytes",
             count_if(gpu->knows_free_memory, model->memory - gpu->free_memory));
    json_put(&object, "free_bytes", count_if(gpu->knows_free_memory, gpu->free_memory));
    json_put(&object, "kernel", json_string(outcomes[gpu->kernel]));
    json_put(&object, "upload_bytes_per_second",
             count_if(gpu->upload_rate > 0, (uint64_t)gpu->upload_rate));
    json_put(&object, "download_bytes_per_second",
             count_if(gpu->download_rate > 0, (uint64_t)gpu->download_rate));
    return object;
}

static json_t *architectures_to_json(const struct framework_facts *framework)
{
    char words[sizeof framework->architectures];
    char *rest = NULL;
    if (!framework->architectures[0])
        return json_null();
    memcpy(words, framework->architectures, sizeof words);
    json_t *array = json_array();
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        json_push(&array, json_from_bytes(word));
    return array;
}

static json_t *framework_to_json(const struct framework_facts *framework, const char *name)
{
    static const char *const backends[] = {NULL, "cpu", "rocm", "cuda"};
    const bool has_counted = framework->backend == BACKEND_CUDA && framework->stage >= STAGE_KERNEL;
    json_t *object = json_pack("{ss}", "name", name);
    json_put(&object, "version", text_or_null(framework->version));
    json_put(&object, "backend", text_or_null(backends[framework->backend]));
    json_put(&object, "cuda", version_or_null(framework->cuda_version));
    json_put(&object, "compiler", version_or_null(framework->compiler_version));
    json_put(&object, "architectures", architectures_to_json(framework));
    json_put(&object, "gpus", count_if(has_counted, (uint64_t)framework->gpu_count));
    json_put(&object, "kernel", json_string(outcomes[framework->kernel]));
    json_put(&object, "exception", text_or_null(framework->exception));
    return object;
}

void put_doctor_report(json_t **document, const struct facts *facts, const struct buffer *problems)
{
    const struct python_facts *python = &facts->python;
    json_t *found = json_array();
    json_t *gpus = json_array();
    json_t *frameworks = json_array();
    for (size_t i = 0; i < BUFFER_COUNT(problems, struct problem); i++)
        json_push(&found, problem_to_json(&BUFFER_ITEMS(problems, struct problem)[i]));
    for (int i = 0; i < facts->gpu_count; i++)
        json_push(&gpus, gpu_to_json(&facts->gpus[i], i));
    for (int i = 0; i < FRAMEWORK_COUNT; i++) {
        if (python->frameworks[i].is_installed)
            json_push(&frameworks,
                      framework_to_json(&python->frameworks[i], framework_table[i].module));
    }
    json_put(document, "problems", found);
    json_put(document, "build",
             json_pack("{ss so}", "version", sv_version(), "cuda",
                       version_or_null(facts->setup.runtime_version)));
    json_put(document, "driver", driver_to_json(facts));
    json_put(document, "gpus", gpus);
    json_put(document, "python",
             python->path ? json_pack("{so so}", "path", json_from_bytes(python->path), "version",
                                      text_or_null(python->version))
                          : json_null());
    json_put(document, "frameworks", frameworks);
}
