#include "formats/shogi/shogi.h"

#include "base/text.h"
#include "formats/common/outcomes.h"
#include "kernels/shogi/stats.h"

enum {
    FEWEST_WRONG_MOVES = 8,
};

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

static void note_omissions(const struct shogi_stats *stats, struct buffer *notices)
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
            add_note(notices, "Of the filtered positions, %s are left out because %s",
                     grouped(stats->omitted[omission]).text, reasons[omission]);
    }
}

void shogi_check_whole(const struct whole_check *whole)
{
    uint64_t legal;
    const char *dialect = whole->origin ? find_dialect(whole->stats, &legal) : NULL;
    if (dialect)
        add_whole_finding(whole->notices, RULE_MOVE_ENCODING, "the moves are in %s", dialect);
    check_outcomes(whole, &((const struct shogi_stats *)whole->stats)->outcomes, BLACK_FIRST);
    if (!whole->origin)
        note_omissions(whole->stats, whole->notices);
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
