/* The members of `struct outcomes`, as they are merged and stored. */
#include "formats/common/outcomes.h"

static const struct state_member sums_members[] = {
    MEMBER("second_to_move", struct outcome_sums, second_to_move, &as_count),
    MEMBER("first_lead", struct outcome_sums, first_lead, &as_sum),
    MEMBER("score", struct outcome_sums, score, &as_sum),
    MEMBER("score_squared", struct outcome_sums, score_squared, &as_wide_sum),
    MEMBER("below_highest", struct outcome_sums, below_highest, &as_maximum),
    MEMBER("above_lowest", struct outcome_sums, above_lowest, &as_maximum),
    MEMBER("ply_bits", struct outcome_sums, ply_bits, &as_bit_set),
    MEMBER("ending_bits", struct outcome_sums, ending_bits, &as_bit_set),
};
static const struct coding as_sums = STRUCT_OF(sums_members);

static const struct state_member outcomes_members[] = {
    MEMBER("sums", struct outcomes, sums, &as_sums),
    MEMBER("counts_by_side", struct outcomes, counts, &as_counts),
};

/* Version 1 stored "counts" for both sides together, and a "first_lead" that included them. */
static bool load_outcomes(const struct state_member *member, void *zeros, const json_t *saved)
{
    static const struct state_member members[] = {
        MEMBER("sums", struct outcomes, sums, &as_sums),
        MEMBER("counts", struct outcomes, counts[0], &as_counts),
    };
    static const struct coding version_1 = STRUCT_OF(members);
    struct outcomes *outcomes = zeros;
    if (!json_object_get(saved, "counts"))
        return load_struct(member, zeros, saved);
    if (!state_load(&version_1, zeros, saved))
        return false;
    const uint64_t lead = (uint64_t)outcomes->sums.first_lead;
    outcomes->sums.first_lead = 0;
    outcomes->sums.first_lead = (int64_t)(lead - (uint64_t)outcomes_first_lead(outcomes));
    return true;
}

const struct coding as_outcomes = {.save = save_struct,
                                   .load = load_outcomes,
                                   .merge = merge_struct,
                                   .members = outcomes_members,
                                   .count = COUNT_OF(outcomes_members)};
