#include "src/doctor/facts.h"

#include <stdio.h>

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"

#define MARK "shardvet-doctor "

enum {
    MAX_NUMBER = 1000000,
};

static void take_text(const json_t *answer, const char *key, char *text, size_t size)
{
    const char *value = json_string_value(json_object_get(answer, key));
    if (value)
        snprintf(text, size, "%s", value);
}

static void take_number(const json_t *answer, const char *key, int *number)
{
    const json_int_t value = json_integer_value(json_object_get(answer, key));
    if (value > 0 && value < MAX_NUMBER)
        *number = (int)value;
}

/* Returns the place of the answer's word among `words`, which start at 1, or else `otherwise`. */
static int choice(const json_t *answer, const char *key, const char *const *words, int otherwise)
{
    const char *value = json_string_value(json_object_get(answer, key));
    const size_t index =
        value ? find_word(span_of_text(value), words, SIZE_MAX, EXACT_CASE) : NO_WORD;
    return index == NO_WORD ? otherwise : (int)index + 1;
}

void take_answer(struct python_facts *python, struct framework_facts *framework, const char *line)
{
    static const char *const stages[] = {"import", "build", "devices", "kernel", "done", NULL};
    static const char *const backends[] = {"cpu", "rocm", "cuda", NULL};
    if (!text_starts_with(line, MARK))
        return;

    json_t *answer = json_loads(line + strlen(MARK), 0, NULL);
    framework->stage = choice(answer, "stage", stages, (int)framework->stage);
    framework->is_installed |= framework->stage == STAGE_IMPORT;
    framework->backend = choice(answer, "backend", backends, (int)framework->backend);
    take_text(answer, "python", python->version, sizeof python->version);
    take_text(answer, "version", framework->version, sizeof framework->version);
    take_text(answer, "architectures", framework->architectures, sizeof framework->architectures);
    take_text(answer, "exception", framework->exception, sizeof framework->exception);
    take_number(answer, "cuda", &framework->cuda_version);
    take_number(answer, "compiler", &framework->compiler_version);
    take_number(answer, "gpus", &framework->gpu_count);
    const json_t *is_right = json_object_get(answer, "is_right");
    if (is_right)
        framework->kernel = json_is_true(is_right) ? OUTCOME_PASSED : OUTCOME_FAILED;
    if (framework->exception[0] && framework->stage == STAGE_KERNEL)
        framework->kernel = OUTCOME_FAILED;
    json_decref(answer);
}
