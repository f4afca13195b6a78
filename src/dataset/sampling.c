#include "src/dataset/decisions.h"

#include "base/digest.h"
#include "base/text.h"
#include "kernels/outcomes.h"

struct sampler {
    decision dropping; /* The flags that exclude a record from the output. */
    uint64_t seed, wanted, left;
};

static bool is_candidate(const struct sampler *sampler, const decision *unit, size_t count)
{
    bool is_kept = false;
    for (size_t i = 0; i < count; i++)
        is_kept |= (unit[i] & (DECIDED_GOOD | sampler->dropping)) == DECIDED_GOOD;
    return is_kept;
}

static void count_candidate(void *context, decision *unit, size_t count)
{
    struct sampler *sampler = context;
    sampler->left += is_candidate(sampler, unit, count);
}

/* Selection sampling: a unit is taken with the probability wanted / left. */
static void choose(void *context, decision *unit, size_t count)
{
    struct sampler *sampler = context;
    if (!is_candidate(sampler, unit, count))
        return;
    const uint64_t draw =
        (uint64_t)((wide_sum)random_draw(sampler->seed, DRAW_SAMPLE, sampler->left) *
                       sampler->left >>
                   64);
    const bool is_taken = draw < sampler->wanted;
    sampler->left--;
    sampler->wanted -= is_taken;
    for (size_t i = 0; !is_taken && i < count; i++)
        unit[i] |= DECIDED_UNSAMPLED;
}

bool take_sample(struct decisions *decisions, const struct sv_options *options, const char *unit,
                 struct buffer *notices, struct error *err)
{
    const bool drops_conflicts =
        policy_for(&options->rules, NULL, NULL, NULL, false).severity[RULE_LABEL_CONFLICT] ==
        SEVERITY_ERROR;
    struct sampler sampler = {.dropping = DECIDED_DUPLICATE | DECIDED_LEAK | DECIDED_NEAR |
                                          (drops_conflicts ? DECIDED_CONFLICT : 0),
                              .seed = options->whole.seed,
                              .wanted = options->whole.sample};
    if (!decisions_edit_units(decisions, count_candidate, &sampler, err))
        return false;
    if (sampler.left < sampler.wanted)
        add_note(notices, "--sample asks for more than the %s good %s%s, so all are written.",
                 grouped(sampler.left).text, unit, plural(sampler.left));
    return decisions_edit_units(decisions, choose, &sampler, err);
}
