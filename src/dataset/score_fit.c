#include "src/dataset/score_fit.h"

#include <math.h>

#include "base/text.h"
#include "formats/common/targets.h"

/* Engines use scales from about 100 to 2,000. A best fit outside these bounds means that the scores
 * predict the results perfectly or not at all. */
#define MIN_SCALE 4.0
#define SCALE_DOUBLINGS 16

enum {
    /* All positions of a game share one result, so a few games say nothing about the scale. */
    MIN_POSITIONS = 2000,
    BISECTIONS = 32,
};

struct score_count {
    uint64_t positions, half_wins;
};

bool score_fit_add(struct score_fit *fit, const struct buffer *listed)
{
    const size_t size = sizeof(struct score_count) << 16;
    if (fit->counts.size == 0 && buffer_reuse(&fit->counts, size))
        memset(fit->counts.data, 0, size);
    const struct scored_result *items = BUFFER_ITEMS(listed, struct scored_result);
    for (size_t i = 0; !fit->counts.failed && i < BUFFER_COUNT(listed, struct scored_result); i++) {
        const uint16_t index = (uint16_t)items[i].score;
        struct score_count *count = &BUFFER_ITEMS(&fit->counts, struct score_count)[index];
        if (count->positions++ == 0)
            buffer_append(&fit->scores, &index, sizeof index);
        count->half_wins += (uint64_t)(items[i].result + 1);
    }
    return !fit->counts.failed && !fit->scores.failed;
}

struct fit_quality {
    double error; /* The sum of squares, less a term that does not depend on the scale. */
    double slope; /* It is positive if the error grows with the scale. */
};

static struct fit_quality quality_at(const struct score_fit *fit, double scale)
{
    struct fit_quality quality = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&fit->scores, uint16_t); i++) {
        const uint16_t index = BUFFER_ITEMS(&fit->scores, uint16_t)[i];
        const struct score_count *count = &BUFFER_ITEMS(&fit->counts, struct score_count)[index];
        const double score = (int16_t)index, rate = 1 / (1 + exp(-score / scale));
        const double expected = (double)count->positions * rate;
        const double wins = (double)count->half_wins / 2;
        quality.error += rate * (expected - 2 * wins);
        quality.slope += (wins - expected) * rate * (1 - rate) * score;
    }
    return quality;
}

static double best_scale(const struct score_fit *fit)
{
    int best = 0;
    double least = INFINITY;
    for (int doublings = 0; doublings <= SCALE_DOUBLINGS; doublings++) {
        const double error = quality_at(fit, ldexp(MIN_SCALE, doublings)).error;
        best = error < least ? doublings : best;
        least = fmin(error, least);
    }
    if (best == 0 || best == SCALE_DOUBLINGS)
        return 0;
    double low = ldexp(MIN_SCALE, best - 1), high = ldexp(MIN_SCALE, best + 1);
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;
        *(quality_at(fit, middle).slope > 0 ? &high : &low) = middle;
    }
    /* The rounding hides the last bits of exp, which differ between machines. */
    return round(low * 100) / 100;
}

double score_fit_finish(struct score_fit *fit)
{
    const uint16_t *indices = BUFFER_ITEMS(&fit->scores, uint16_t);
    struct score_count *counts = BUFFER_ITEMS(&fit->counts, struct score_count);
    uint64_t positions = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&fit->scores, uint16_t); i++)
        positions += counts[indices[i]].positions;
    const double scale = positions >= MIN_POSITIONS ? best_scale(fit) : 0;
    for (size_t i = 0; i < BUFFER_COUNT(&fit->scores, uint16_t); i++)
        counts[indices[i]] = (struct score_count){0};
    fit->scores.size = 0;
    return scale;
}

void score_fit_free(struct score_fit *fit)
{
    buffer_free(&fit->counts);
    buffer_free(&fit->scores);
}

void score_fit_describe(const struct input_list *inputs, struct buffer *notices)
{
    double least = INFINITY, most = 0;
    size_t fitted = 0, others = 0;
    const struct input *example = NULL;
    for (size_t i = 0; i < input_count(inputs); i++) {
        const struct input *input = input_at(inputs, i);
        if (input->score_scale > 0) {
            fitted++;
            least = fmin(least, input->score_scale);
            most = fmax(most, input->score_scale);
        } else if (input->format && others++ == 0) {
            example = input;
        }
    }
    if (fitted == 1)
        add_note(notices, "--fit-scores has fitted a score scale of %.2f.", most);
    if (fitted > 1)
        add_note(notices,
                 "--fit-scores has fitted score scales from %.2f to %.2f for %s inputs. The "
                 "manifest has each.",
                 least, most, grouped(fitted).text);
    if (example)
        add_note(notices,
                 "--fit-scores has left %s input%s unchanged, starting with %s. A fit needs %s "
                 "positions whose scores predict their results in part, and that have no stored "
                 "values yet.",
                 grouped(others).text, plural(others), input_title(example).text,
                 grouped(MIN_POSITIONS).text);
}
