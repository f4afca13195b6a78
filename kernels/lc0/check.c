#include "kernels/lc0/check.h"

#include <math.h>

#include "kernels/chess/legality.h"
#include "kernels/lc0/history.h"

#define SUM_TOLERANCE 1e-3 /* Leaves room for a policy that has been through float16. */
#define VALUE_TOLERANCE 1e-5
#define KLD_TOLERANCE 1e-3

enum {
    LAST_CLOCK = 99,
};

static bool is_in_range(const struct lc0_sample *sample, const struct lc0_target *target)
{
    const double value = lc0_target_value(sample, target);
    if (target->kind == LC0_PLIES)
        return value >= 0;
    if (target->kind == LC0_Q)
        return fabs(value) <= 1;
    const double q = fabsf(lc0_target_value(sample, target - 1));
    return value >= 0 && value <= 1 && !(q <= 1 && q + value > 1 + VALUE_TOLERANCE);
}

static uint64_t target_faults(const struct lc0_sample *sample, struct lc0_findings *findings)
{
    const bool is_uncached =
        isnan(sample->orig_q) && isnan(sample->orig_d) && isnan(sample->orig_m);
    const bool has_invalid_result =
        sample->version < 6 && sample->result_q != 0 && fabsf(sample->result_q) != 1;
    uint64_t faults = has_invalid_result ? CHESS_RESULT_RANGE : 0;
    for (const struct lc0_target *target = lc0_targets + LC0_TARGETS; target-- > lc0_targets;) {
        const bool is_orig = target->offset >= offsetof(struct lc0_sample, orig_q) &&
                             target->offset <= offsetof(struct lc0_sample, orig_m);
        if ((is_uncached && is_orig) ||
            (has_invalid_result && target->offset == offsetof(struct lc0_sample, result_q)))
            continue;
        if (!isfinite(lc0_target_value(sample, target)))
            findings->non_finite_target = target;
        else if (!is_in_range(sample, target))
            findings->outlying_target = target;
    }
    for (size_t i = 0; i < COUNT_OF(sample->reserved); i++)
        faults |= isfinite(sample->reserved[i]) ? 0 : LC0_NON_FINITE;
    return faults | (findings->non_finite_target ? LC0_NON_FINITE : 0) |
           (findings->outlying_target ? LC0_TARGET_RANGE : 0) |
           (isfinite(sample->policy_kld) && sample->policy_kld >= -KLD_TOLERANCE ? 0
                                                                                 : LC0_KLD_RANGE);
}

static uint64_t scalar_faults(const struct lc0_sample *sample)
{
    const bool moves_exist =
        sample->played_idx < LC0_MOVES && sample->best_idx < LC0_MOVES &&
        (sample->opp_played_idx < LC0_MOVES || sample->opp_played_idx == LC0_NO_MOVE) &&
        (sample->next_played_idx < LC0_MOVES || sample->next_played_idx == LC0_NO_MOVE);
    return (moves_exist ? 0 : LC0_MOVE_RANGE) |
           (sample->rule50 > LAST_CLOCK ? CHESS_CLOCK_RANGE : 0) |
           (sample->version >= 5 && sample->invariance_info & LC0_TO_BE_DELETED ? LC0_PLACEHOLDER
                                                                                : 0) |
           (lc0_find_partial_repetition(sample) < LC0_SLOTS ? LC0_REPETITION_PLANE : 0);
}

static bool has_wrong_transform(const struct lc0_sample *sample,
                                const struct chess_position *position)
{
    /* An upgraded record may still hold the move counter of V3 and V4 in invariance_info. */
    return lc0_is_canonical(sample)
               ? lc0_transform(sample) != lc0_proper_transform(position)
               : lc0_has_moves(sample) && sample->invariance_info & LC0_TRANSFORM;
}

static uint64_t position_faults(const struct lc0_sample *sample,
                                const struct lc0_sample *known_good, struct lc0_findings *findings)
{
    const struct chess_position *position = &findings->position;
    uint64_t faults =
        chess_persistent_faults(position) |
        chess_transient_faults(position, chess_king_attack_info(position, CHESS_WHITE));
    for (unsigned right = LC0_RIGHTS; right-- > 0;) {
        if (sample->castling[right] && !lc0_rooks_of_right(sample, position, right)) {
            findings->bad_right = right;
            faults |= CHESS_CASTLING_RIGHTS;
        }
    }
    if (lc0_is_canonical(sample) && sample->stm_or_ep & (sample->stm_or_ep - 1))
        faults |= CHESS_EN_PASSANT;
    findings->bad_slot = lc0_find_bad_slot(sample, position, known_good);
    return faults | (findings->bad_slot ? LC0_HISTORY : 0) |
           (!(faults & CHESS_CASTLING_RIGHTS) && has_wrong_transform(sample, position)
                ? LC0_WRONG_TRANSFORM
                : 0);
}

static uint64_t probability_faults(enum simd_level simd, const uint8_t *policy, enum lc0_mark mark,
                                   struct lc0_findings *findings)
{
    uint16_t indices[LC0_MOVES];
    double sum = 0;
    for (size_t i =
             lc0_listed_moves(simd, policy, mark, &findings->legal, &findings->listed, indices);
         i-- > 0;) {
        const float value = lc0_probability(policy, indices[i]);
        if (value >= 0 && value <= 1)
            sum += value;
        else if (isfinite(value))
            findings->outlying_entry = indices[i];
        else
            findings->non_finite_entry = indices[i];
    }
    findings->policy_sum = sum;
    const uint64_t faults = (findings->outlying_entry != LC0_NO_MOVE ? LC0_POLICY_RANGE : 0) |
                            (findings->non_finite_entry != LC0_NO_MOVE ? LC0_NON_FINITE : 0);
    return faults || fabs(sum - 1) <= SUM_TOLERANCE ? faults : LC0_POLICY_SUM;
}

bool lc0_is_playable(const struct lc0_sample *sample, const struct lc0_findings *findings,
                     unsigned index)
{
    return lc0_moves_have(&findings->legal, index) ||
           lc0_may_be_legal(sample, &findings->position, index);
}

static uint64_t move_faults(const struct lc0_sample *sample, const uint8_t *policy,
                            struct lc0_findings *findings)
{
    const bool has_mask = sample->illegal_mark != LC0_MARK_ZERO;
    uint64_t any_legal = 0;
    for (unsigned word = 0; word < LC0_MOVE_WORDS; word++) {
        any_legal |= findings->legal.words[word];
        for (uint64_t left = findings->legal.words[word] ^ findings->listed.words[word]; left;
             left &= left - 1) {
            const unsigned index = 64 * word + (unsigned)trailing_zeros(left);
            const float value = lc0_probability(policy, index);
            if (lc0_moves_have(&findings->legal, index)) {
                if (has_mask && findings->missing_count++ == 0)
                    findings->missing_entry = index;
            } else if ((has_mask ? value >= 0 : value > 0) && value <= 1 &&
                       !lc0_may_be_legal(sample, &findings->position, index) &&
                       findings->surplus_count++ == 0) {
                findings->surplus_entry = index;
            }
        }
    }
    const bool has_illegal_move =
        lc0_has_moves(sample) &&
        ((sample->played_idx < LC0_MOVES &&
          !lc0_is_playable(sample, findings, sample->played_idx)) ||
         (sample->best_idx < LC0_MOVES && !lc0_is_playable(sample, findings, sample->best_idx)));
    return (findings->surplus_count || findings->missing_count ? LC0_POLICY_ILLEGAL : 0) |
           (has_illegal_move ? CHESS_MOVE_ILLEGAL : 0) | (any_legal ? 0 : CHESS_NO_LEGAL_MOVE);
}

void lc0_check_record(enum simd_level simd, const struct lc0_sample *sample, const uint8_t *policy,
                      const struct lc0_sample *known_good, struct lc0_findings *findings)
{
    *findings =
        (struct lc0_findings){.non_finite_entry = LC0_NO_MOVE, .outlying_entry = LC0_NO_MOVE};
    if (lc0_input_format_index(sample->input_format) == LC0_INPUT_FORMATS) {
        findings->faults = LC0_UNKNOWN_VERSION;
        return;
    }
    uint64_t faults = lc0_read_position(sample, &findings->position);
    const bool has_position = !faults;
    if (has_position)
        lc0_legal_moves(simd, &findings->position, lc0_transform(sample), &findings->legal);
    faults |= probability_faults(simd, policy, sample->illegal_mark, findings);
    if (has_position)
        faults |=
            position_faults(sample, known_good, findings) | move_faults(sample, policy, findings);
    findings->faults = faults | scalar_faults(sample) | target_faults(sample, findings);
}
