#include "src/dataset/sampling.h"

#include "base/digest.h"
#include "base/text.h"
#include "kernels/outcomes.h"

struct sampler {
    mark dropping; /* The flags that keep a record out. */
    uint64_t seed, wanted, left;
};

static bool is_candidate(const struct sampler *sampler, const mark *unit, size_t count)
{
    bool is_kept = false;
    for (size_t i = 0; i < count; i++)
        is_kept |= (unit[i] & (MARK_GOOD | sampler->dropping)) == MARK_GOOD;
    return is_kept;
}

static void count_candidate(void *context, mark *unit, size_t count)
{
    struct sampler *sampler = context;
    sampler->left += is_candidate(sampler, unit, count);
}

/* Each is taken with the chance that those still wanted have among those still left. */
static void choose(void *context, mark *unit, size_t count)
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
        unit[i] |= MARK_UNSAMPLED;
}

bool take_sample(struct marks *marks, const struct sv_options *options, const char *unit,
                 struct buffer *remarks, struct error *err)
{
    const bool drops_conflicts =
        policy_for(&options->rules, NULL, NULL, NULL, false).severity[RULE_LABEL_CONFLICT] ==
        SEVERITY_ERROR;
    struct sampler sampler = {MARK_DUPLICATE | MARK_LEAK | (drops_conflicts ? MARK_CONFLICT : 0),
                              options->whole.seed, options->whole.sample, 0};
    if (!marks_edit_units(marks, count_candidate, &sampler, err))
        return false;
    if (sampler.left < sampler.wanted)
        remark_note(remarks, "--sample asks for more than the %s good %s%s, so all are written.",
                    grouped(sampler.left).text, unit, plural(sampler.left));
    return marks_edit_units(marks, choose, &sampler, err);
}
