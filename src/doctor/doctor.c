/* Implements `doctor`, which gathers the facts and reports their diagnosis. */
#include <stdlib.h>

#include "src/doctor/facts.h"
#include "src/doctor/reports.h"
#include "src/options/options.h"
#include "src/report/report.h"

sv_report *report_facts(const struct facts *facts)
{
    struct buffer problems = {0};
    struct buffer text = {0};
    diagnose(facts, &problems);
    const sv_status status = problems.size ? SV_FAIL : SV_PASS;
    json_t *document = report_document(status);
    put_doctor_report(&document, facts, &problems);
    print_doctor_report(&text, facts, &problems);
    text.failed |= problems.failed;
    buffer_free(&problems);
    return report_new(status, document, &text);
}

sv_report *sv_doctor(const sv_options *options)
{
    static const sv_options defaults;
    if (sv_options_error(options))
        return report_error(NULL, sv_options_error(options));
    struct facts *facts = calloc(1, sizeof *facts);
    if (!facts)
        return NULL;

    /* The frameworks are tested first, because our CUDA context would lock them out of a GPU in
     * exclusive mode. */
    struct error err;
    gpus_list(facts);
    const bool is_gathered =
        python_ask(facts, options ? options : &defaults, &err) && gpus_test(facts, &err);
    sv_report *report = is_gathered ? report_facts(facts) : report_error(NULL, err.message);
    free(facts);
    return report;
}
