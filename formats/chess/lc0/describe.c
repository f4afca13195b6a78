#include "base/text.h"
#include "formats/chess/lc0/lc0.h"
#include "formats/chess/lc0/records.h"
#include "formats/chess/notation.h"
#include "kernels/lc0/history.h"

static unsigned real_square(const struct lc0_sample *sample, unsigned square)
{
    return lc0_black_moves(sample) ? square ^ 56 : square;
}

unsigned lc0_real_move(const struct lc0_record *record, unsigned index)
{
    const unsigned move =
        lc0_move_of_index(&record->findings.position, lc0_transform(&record->sample), index);
    return chess_move(real_square(&record->sample, chess_move_from(move)),
                      real_square(&record->sample, chess_move_to(move)), chess_move_kind(move),
                      chess_move_promotion(move));
}

/* Unlike lc0_real_position, this keeps an en-passant square where no capture is legal. */
static struct chess_position stored_position(const struct lc0_record *record)
{
    struct chess_position position = record->findings.position;
    if (lc0_black_moves(&record->sample))
        chess_exchange_colours(&position);
    return position;
}

static void describe_dialect(const struct lc0_record *record, const struct lc0_batch *batch,
                             fault_set fault, struct buffer *out)
{
    const struct lc0_sample *sample = &record->sample;
    if (!lc0_record_size(record->stored_version))
        buffer_printf(out, "the version is %u, and must be 3 to 7", record->stored_version);
    else if (fault == LC0_UNKNOWN_VERSION)
        buffer_printf(out, "V%u has no input format %u", sample->version, sample->input_format);
    else if (record->stored_version != batch->dialect.version)
        buffer_printf(out, "the record says V%u, in a chunk of V%u", record->stored_version,
                      batch->dialect.version);
    else
        buffer_printf(out, "the record has input format %u, in a chunk of input format %u",
                      sample->input_format, batch->dialect.input_format);
}

static void describe_target(const struct lc0_sample *sample, const struct lc0_target *target,
                            struct buffer *out)
{
    static const char *const ranges[] = {"from -1 to 1", "from 0 to 1", "0 or more"};
    const double value = lc0_target_value(sample, target);
    if (target->kind == LC0_D && value >= 0 && value <= 1)
        buffer_printf(out,
                      "%s is %g and %s is %g, which gives a win or a loss a negative probability",
                      target[-1].name, lc0_target_value(sample, target - 1), target->name, value);
    else
        buffer_printf(out, "%s is %.9g, and must be %s", target->name, value, ranges[target->kind]);
}

static void describe_non_finite(const struct lc0_record *record, struct buffer *out)
{
    const struct lc0_findings *findings = &record->findings;
    if (findings->non_finite_target)
        buffer_printf(out, "%s is %g", findings->non_finite_target->name,
                      lc0_target_value(&record->sample, findings->non_finite_target));
    else if (findings->non_finite_entry != LC0_NO_MOVE)
        buffer_printf(out, "policy entry %u is %g", findings->non_finite_entry,
                      lc0_probability(record->policy, findings->non_finite_entry));
    else
        buffer_print(out, "one of the reserved values is NaN or infinite");
}

static void describe_move_range(const struct lc0_sample *sample, struct buffer *out)
{
    const struct {
        const char *name;
        unsigned index;
    } moves[] = {{"played_idx", sample->played_idx},
                 {"best_idx", sample->best_idx},
                 {"opp_played_idx", sample->opp_played_idx % LC0_NO_MOVE},
                 {"next_played_idx", sample->next_played_idx}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(moves) && moves[i].index < LC0_MOVES)
        i++;
    buffer_printf(out, "%s is %u, and the last move is %d", moves[i].name, moves[i].index,
                  LC0_MOVES - 1);
}

static void describe_legal_set(const struct lc0_record *record, struct buffer *out)
{
    const struct lc0_findings *findings = &record->findings;
    buffer_print(out, "the policy ");
    if (findings->surplus_count)
        buffer_printf(out, "lists %u illegal move%s (first %s)%s", findings->surplus_count,
                      plural(findings->surplus_count),
                      chess_move_word(lc0_real_move(record, findings->surplus_entry)).text,
                      findings->missing_count ? " and " : "");
    if (findings->missing_count)
        buffer_printf(out, "lacks %u legal move%s (first %s)", findings->missing_count,
                      plural(findings->missing_count),
                      chess_move_word(lc0_real_move(record, findings->missing_entry)).text);
    if (lc0_transform(&record->sample) & LC0_TRANSPOSE)
        buffer_print(out, "; the board is transposed, which Lc0 0.32 gets wrong for moves");
}

static void describe_illegal_move(const struct lc0_record *record, struct buffer *out)
{
    const struct lc0_sample *sample = &record->sample;
    const struct chess_position position = stored_position(record);
    const bool is_played = sample->played_idx < LC0_MOVES &&
                           !lc0_is_playable(sample, &record->findings, sample->played_idx);
    buffer_printf(out, "the %s move ", is_played ? "played" : "best");
    chess_describe_move(
        &position, lc0_real_move(record, is_played ? sample->played_idx : sample->best_idx), out);
}

static void describe_position(const struct lc0_record *record, fault_set fault, struct buffer *out)
{
    const struct lc0_sample *sample = &record->sample;
    const unsigned right = record->findings.bad_right;
    struct chess_position position;
    const uint64_t shared = lc0_read_slot(sample, 0, &position);
    position = stored_position(record);
    if (fault == CHESS_POSITION_CODE && shared)
        buffer_printf(
            out, "several planes have a piece on %s",
            chess_square_word(real_square(sample, (unsigned)trailing_zeros(shared))).text);
    else if (fault == CHESS_POSITION_CODE)
        buffer_printf(out, "the side to move is %u, and must be 0 or 1", sample->stm_or_ep);
    else if (fault == CHESS_CASTLING_RIGHTS)
        buffer_printf(
            out,
            "%s's %s-side castling byte is 0x%02x, which does not name one rook on that side "
            "of a king on the back rank",
            chess_side_name(right / 2 ^ lc0_black_moves(sample)), right % 2 ? "king" : "queen",
            sample->castling[right]);
    else if (fault == CHESS_EN_PASSANT && sample->stm_or_ep & (sample->stm_or_ep - 1))
        buffer_printf(out, "the en-passant byte is 0x%02x, which names several files",
                      sample->stm_or_ep);
    else if (fault == LC0_WRONG_TRANSFORM)
        buffer_printf(
            out, "the transform is %u, and must be %u", sample->invariance_info & LC0_TRANSFORM,
            lc0_is_canonical(sample) ? lc0_proper_transform(&record->findings.position) : 0);
    else if (fault == LC0_HISTORY && lc0_is_canonical(sample))
        buffer_printf(out, "history slot %u holds no position", record->findings.bad_slot);
    else if (fault == LC0_HISTORY)
        buffer_printf(out, "no move leads from history slot %u to slot %u",
                      record->findings.bad_slot, record->findings.bad_slot - 1);
    else
        chess_describe_position(&position, fault, out);
}

static void describe_broken_link(const struct lc0_record *record, const struct lc0_step *step,
                                 struct buffer *out)
{
    static const char *const parts[] = {
        [LC0_OTHER_BOARD] = "board",
        [LC0_OTHER_HISTORY] = "history",
        [LC0_OTHER_MOVE] = "board",
        [LC0_OTHER_COLOUR] = "side to move",
        [LC0_OTHER_RIGHTS] = "set of castling rights",
        [LC0_OTHER_EN_PASSANT] = "en-passant square",
        [LC0_OTHER_CLOCK] = "halfmove clock",
    };
    if (step->is_unrelated)
        buffer_print(out, "the records on both sides are of one game, and this one is not");
    else if (step->broken_link == LC0_OTHER_MOVE && step->broken_link_is_ahead)
        buffer_printf(out, "the played move %s does not lead to the next record",
                      chess_move_word(lc0_real_move(record, record->sample.played_idx)).text);
    else
        buffer_printf(out, "the %s does not %s", parts[step->broken_link],
                      step->broken_link_is_ahead ? "lead to the next record's"
                                                 : "follow from the record before");
}

static void describe_sequence_warning(const struct lc0_step *step, struct buffer *out)
{
    if (step->warning == LC0_MOVE_UNTRANSPOSED) {
        buffer_print(out, "the played move leads to the next record only if it is not transposed "
                          "with the board, as by Lc0 0.32; the policy is then turned wrongly too");
        return;
    }
    const struct lc0_sample *then = &step->before->ply.sample;
    const struct lc0_sample *now = &step->ply.sample;
    if (step->warning == LC0_PLIES_SKIPPED)
        buffer_printf(out, "the record before lies %u plies earlier in the game",
                      lc0_plies_between(&step->before->ply, &step->ply));
    else if (step->warning == LC0_COUNTDOWN_JUMPS)
        buffer_printf(out, "plies_left goes from %g to %g", then->plies_left, now->plies_left);
    else
        buffer_printf(out, "the result's q and d are %g and %g, and the opponent's were %g and %g",
                      now->result_q, now->result_d, then->result_q, then->result_d);
}

static void describe_values(const struct lc0_record *record, fault_set fault, struct buffer *out)
{
    const struct lc0_sample *sample = &record->sample;
    const struct lc0_findings *findings = &record->findings;
    if (fault == LC0_NON_FINITE)
        describe_non_finite(record, out);
    else if (fault == LC0_TARGET_RANGE)
        describe_target(sample, findings->outlying_target, out);
    else if (fault == CHESS_RESULT_RANGE)
        buffer_printf(out, "the result is %g, and must be 1, 0 or -1", sample->result_q);
    else if (fault == LC0_KLD_RANGE)
        buffer_printf(out, "policy_kld is %g", sample->policy_kld);
    else if (fault == LC0_MOVE_RANGE)
        describe_move_range(sample, out);
    else if (fault == LC0_POLICY_ORDER)
        buffer_printf(
            out,
            "the policy's indices are not ascending within 0 to %d, or illegal_mark is invalid",
            LC0_MOVES - 1);
    else if (fault == LC0_POLICY_RANGE)
        buffer_printf(out, "policy entry %u is %.9g", findings->outlying_entry,
                      lc0_probability(record->policy, findings->outlying_entry));
    else if (fault == LC0_POLICY_SUM)
        buffer_printf(out, "the policy adds up to %g", findings->policy_sum);
    else if (fault == LC0_POLICY_ILLEGAL)
        describe_legal_set(record, out);
    else if (fault == CHESS_MOVE_ILLEGAL)
        describe_illegal_move(record, out);
    else if (fault == LC0_REPETITION_PLANE)
        buffer_printf(out, "the repetition plane of history slot %u is only partly set",
                      lc0_find_partial_repetition(sample));
    else if (fault == LC0_PLACEHOLDER)
        buffer_print(out, "bit 6 of invariance_info marks the record to be deleted");
    else
        describe_position(record, fault, out);
}

void lc0_describe(const struct format *format, const struct records *records, size_t index,
                  fault_set fault, struct buffer *out)
{
    (void)format;
    const struct lc0_batch *batch = records->decoded;
    struct lc0_record record;
    lc0_analyse(records, index, &record);
    if (fault & (LC0_UNKNOWN_VERSION | LC0_WRONG_VERSION | LC0_MIXED))
        describe_dialect(&record, batch, fault, out);
    else if (fault == LC0_GAME_BROKEN)
        describe_broken_link(&record, &batch->steps[batch->lead + index], out);
    else if (fault == LC0_GAME_SEQUENCE)
        describe_sequence_warning(&batch->steps[batch->lead + index], out);
    else
        describe_values(&record, fault, out);
}
