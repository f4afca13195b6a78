#include "src/doctor/topics.h"

#include "base/numbers.h"
#include "base/text.h"
#include "src/report/report.h"

enum {
    STEP_COUNT = 4,
    STEP_INDENT = 3,
    MAX_PASTE = 4096,
};

static const char *const suspects[STEP_COUNT] = {"data", "memory", "installation", "code"};

#define LATE_AND_STICKY                                                                            \
    " CUDA reports it at some later call, so the traceback points at the wrong line, and every "   \
    "call fails from then on until the process is restarted. Rule out the causes in this order."

#define INSTALLATION                                                                               \
    "Run `shardvet doctor --python PATH` with the Python that trains. It runs a kernel on each "   \
    "GPU and in each framework, with no data of yours, and compares their builds with the driver " \
    "and the card."

/* The first match wins. The illegal address must come first, because PyTorch's message for it also
 * mentions device-side assertions. */
static const struct topic {
    const char *name, *number;
    const char *spellings[4];
    const char *summary;
    const char *steps[STEP_COUNT];
} topics[] = {
    {.name = "cudaErrorIllegalAddress",
     .number = "700",
     .spellings = {"illegaladdress", "illegalmemory", "illegalaccess"},
     .summary =
         "CUDA error 700: a kernel read or wrote memory that is not its own." LATE_AND_STICKY,
     .steps =
         {"Run `shardvet check DATA`, with `--classes N` if it has labels. A label, a move or an "
          "index "
          "out of range becomes an address outside its table. Suspect the data if the failure "
          "comes at "
          "the same step with the same seed, and moves when the order does. `shardvet clean` "
          "writes "
          "the good records.",
          "Run `shardvet doctor` while nothing trains, to see whether the card is already nearly "
          "full; "
          "a framework's memory pool looks the same. Then halve the batch. If that helps, an "
          "allocation failed unnoticed, or a tensor has more than 2^31 elements.",
          INSTALLATION
          " If the failure comes at random and on one card only, look for Xid lines in "
          "`dmesg`.",
          "Set CUDA_LAUNCH_BLOCKING=1, so that the traceback shows the call at fault, and run that "
          "batch under `compute-sanitizer`. Look for a tensor on another device, and for a buffer "
          "that is freed or reused while another stream reads it."}},
    {.name = "device-side-assert",
     .number = "710",
     .spellings = {"devicesideassert", "deviceassert", "errorassert"},
     .summary = "CUDA error 710, cudaErrorAssert: a kernel checked its input and refused it. The "
                "assertion's "
                "own text is printed above the traceback." LATE_AND_STICKY,
     .steps =
         {"This is nearly always the cause. Run `shardvet check DATA --classes N`, where N is the "
          "width of the network's last layer. Look for a label of N or more, a negative one, a "
          "missing "
          "move, an index past an embedding's end, or a NaN that reaches a probability. `--expect "
          "NAME:range=0..1` checks the targets of a binary loss.",
          "A full card gives \"out of memory\" and not this error, but a batch that is overwritten "
          "while the GPU reads it does. Try once with blocking copies and no loader workers. "
          "`shardvet "
          "doctor` shows the free memory.",
          INSTALLATION,
          "Run the same batch on the CPU, where the error names the value, or set "
          "CUDA_LAUNCH_BLOCKING=1 to find the call. If the loss was NaN just before, the training "
          "diverged."}},
};

/* Keeps only letters, in lower case, and digits. */
static void normalise(const char *words, char *normalised, size_t size)
{
    size_t length = 0;
    for (; *words && length + 1 < size; words++) {
        const int lower = *words | 0x20;
        if (is_digit(*words) || (lower >= 'a' && lower <= 'z'))
            normalised[length++] = (char)lower;
    }
    normalised[length] = '\0';
}

static bool is_number_of(const struct topic *topic, const char *normalised)
{
    if (text_starts_with(normalised, "cuda"))
        normalised += strlen("cuda");
    if (text_starts_with(normalised, "error"))
        normalised += strlen("error");
    return strcmp(normalised, topic->number) == 0;
}

static const struct topic *topic_of(const char *words)
{
    char normalised[MAX_PASTE];
    normalise(words, normalised, sizeof normalised);
    for (const struct topic *topic = topics; topic < topics + COUNT_OF(topics); topic++) {
        bool matches = is_number_of(topic, normalised);
        for (const char *const *spelling = topic->spellings; *spelling; spelling++)
            matches |= strstr(normalised, *spelling) != NULL;
        if (matches)
            return topic;
    }
    return NULL;
}

bool is_topic(const char *words)
{
    return topic_of(words) != NULL;
}

static json_t *topic_to_json(const struct topic *topic)
{
    json_t *steps = json_array();
    for (int i = 0; i < STEP_COUNT; i++)
        json_push(&steps, json_pack("{ss ss}", "suspect", suspects[i], "advice", topic->steps[i]));
    return json_pack("{ss ss so}", "name", topic->name, "summary", topic->summary, "steps", steps);
}

sv_report *report_topic(const char *words)
{
    const struct topic *topic = topic_of(words);
    struct buffer text = {0};
    buffer_printf(&text, BOLD "%s" PLAIN "\n", topic->name);
    print_wrapped(&text, topic->summary, 0);
    for (int i = 0; i < STEP_COUNT; i++) {
        buffer_printf(&text, "\n" BOLD "%d. The %s" PLAIN "\n%*s", i + 1, suspects[i], STEP_INDENT,
                      "");
        print_wrapped(&text, topic->steps[i], STEP_INDENT);
    }
    return report_new(SV_PASS,
                      json_pack("{si s[] s[o]}", "schema", REPORT_SCHEMA, "rules", "topics",
                                topic_to_json(topic)),
                      &text);
}

json_t *topics_to_json(void)
{
    json_t *array = json_array();
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        json_push(&array, topic_to_json(&topics[i]));
    return array;
}

void print_topic_names(struct buffer *out)
{
    buffer_print(out, "It also takes CUDA's errors:");
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        buffer_printf(out, " %s%s", topics[i].name, i + 1 < COUNT_OF(topics) ? "," : ".\n");
}
