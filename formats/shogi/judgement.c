#include "formats/shogi/judgement.h"

#include "base/text.h"
#include "kernels/shogi/stats.h"

enum {
    /* At this many, a correlation of -0.1 is three standard deviations from chance. */
    FEWEST_RECORDS = 1000,
    /* One side may well win the few games that fewer records come from. */
    FEWEST_FOR_ONE_WINNER = 2000,
    FEWEST_WRONG_MOVES = 8,
};

static const char *lead_of(const struct judgement *judgement)
{
    return judgement->origin ? "" : "over all inputs together, ";
}

static void judge_scores(const struct judgement *judgement)
{
    const double clearly_negative = -0.1;
    uint64_t decisive;
    const double correlation = shogi_score_correlation(judgement->stats, &decisive);
    if (decisive >= FEWEST_RECORDS && correlation <= clearly_negative)
        remark(judgement->remarks, REMARK_ECHO, RULE_SCORE_SIGN, NULL,
               "%sscores run against results (correlation %.2f over %s records), so one of them "
               "probably has the wrong sign",
               lead_of(judgement), correlation, grouped(decisive).text);
}

static void judge_results(const struct judgement *judgement)
{
    static const char *const outcomes[] = {"a loss for the side to move", "a draw",
                                           "a win for the side to move"};
    const struct shogi_stats *stats = judgement->stats;
    uint64_t counts[SHOGI_NO_OUTCOME] = {0};
    uint64_t total = 0;
    for (int outcome = 0; outcome < SHOGI_NO_OUTCOME; outcome++) {
        for (int bin = 0; bin <= SHOGI_SCORE_BINS; bin++)
            counts[outcome] += stats->by_outcome_and_score[outcome][bin];
        total += counts[outcome];
    }
    const int64_t lead = stats->sums.black_lead;
    const bool has_one_winner =
        total >= FEWEST_FOR_ONE_WINNER && (uint64_t)(lead < 0 ? -lead : lead) == total;
    const char *result = !has_one_winner ? NULL : lead > 0 ? "a win for Black" : "a win for White";
    for (int outcome = 0; outcome < SHOGI_NO_OUTCOME; outcome++)
        result = total >= FEWEST_RECORDS && counts[outcome] == total ? outcomes[outcome] : result;
    if (result)
        remark(judgement->remarks, REMARK_ECHO, RULE_RESULT_CONSTANT, NULL,
               "%sthe result is %s in all %s records", lead_of(judgement), result,
               grouped(total).text);
}

/* Returns the encoding in which nearly all wrong moves are legal, or NULL. */
static const char *find_dialect(const struct shogi_stats *stats, uint64_t *legal)
{
    static const char *const names[SHOGI_DIALECTS] = {"Apery's encoding, which belongs in hcpe",
                                                      "the encoding of rshogi before July 2026"};
    const uint64_t *right = stats->right_in_dialect;
    const int best = right[SHOGI_OLD_RSHOGI_DIALECT] > right[SHOGI_APERY_DIALECT];
    *legal = right[best];
    return *legal >= FEWEST_WRONG_MOVES && 10 * *legal >= 9 * stats->wrong_moves ? names[best]
                                                                                 : NULL;
}

static void note_omissions(const struct shogi_stats *stats, struct buffer *remarks)
{
    static const char *const reasons[SHOGI_OMISSIONS] = {
        [SHOGI_FOR_NO_RESULT] = "their games have no result, and the output needs one.",
        [SHOGI_FOR_NO_SCORE] =
            "they have no score, and the output needs one. --all-plies writes them with 0.",
        [SHOGI_FOR_NO_CANDIDATES] =
            "they have no candidates, and so are no training samples. --all-plies writes them.",
        [SHOGI_WITH_ITS_GAME] =
            "the output holds whole games, and another ply of theirs is bad or has no score.",
    };
    for (int omission = 0; omission < SHOGI_OMISSIONS; omission++) {
        if (reasons[omission] && stats->omitted[omission])
            remark_note(remarks, "Of the filtered positions, %s are left out because %s",
                        grouped(stats->omitted[omission]).text, reasons[omission]);
    }
}

void shogi_judge(const struct judgement *judgement)
{
    uint64_t legal;
    const char *dialect = judgement->origin ? find_dialect(judgement->stats, &legal) : NULL;
    if (dialect)
        remark_whole(judgement->remarks, RULE_MOVE_ENCODING, "the moves are in %s", dialect);
    judge_scores(judgement);
    judge_results(judgement);
    if (!judgement->origin)
        note_omissions(judgement->stats, judgement->remarks);
}

bool shogi_diagnose(const void *opaque, struct buffer *out)
{
    const struct shogi_stats *stats = opaque;
    uint64_t legal;
    const char *dialect = find_dialect(stats, &legal);
    if (dialect)
        buffer_printf(out,
                      "%s of the %s wrong moves are legal in %s. They are drops and promotions, so "
                      "leaving them out would bias a policy: convert the source again. For "
                      "value-only training, pass --ignore move-range,move-illegal.",
                      grouped(legal).text, grouped(stats->wrong_moves).text, dialect);
    return dialect != NULL;
}
