/* Collects the problems that the checks find in one Go record. */
#ifndef KERNELS_GO_FINDINGS_H
#define KERNELS_GO_FINDINGS_H

#include "kernels/go/board.h"

enum go_finding_kind {
    /* `part` is an input plane. */
    GO_BOARD_EMPTY,
    GO_BOARD_SHAPE,
    GO_PADDING,
    GO_PLANE_OFF_BOARD,
    GO_PLANES_OVERLAP,
    GO_LIBERTY_PLANE,
    GO_KO_ON_STONE,
    GO_KO_BLOCK_OFF_STONE,
    GO_PLANE_UNUSED,
    GO_PLANE_OUT_OF_PHASE,
    GO_LADDER,
    /* `part` is the number of moves ago. */
    GO_STONES_OVERLAP,
    GO_NO_LIBERTY,
    GO_HISTORY_MOVES,
    GO_HISTORY_HOLE,
    GO_HISTORY_JUMP,
    /* `part` is a column of KataGo's global inputs. */
    GO_INPUT_RANGE,
    GO_INPUT_PAIR,
    /* `part` is a column of KataGo's global targets. */
    GO_TARGET_RANGE,
    GO_OUTCOME_SUM,
    GO_TARGET_UNWEIGHTED,
    GO_HISTORY_MASK,
    GO_KOMI,
    GO_ZERO_WEIGHT,
    /* `part` is a channel of KataGo's policy. */
    GO_POLICY_NEGATIVE,
    GO_POLICY_EMPTY,
    GO_POLICY_OFF_BOARD,
    /* `part` is one of KataGo's value planes. */
    GO_VALUE_RANGE,
    GO_VALUE_OFF_BOARD,
    GO_VALUE_UNWEIGHTED,
    GO_OWNED_SEKI,
    /* `part` is a channel of KataGo's Q values. */
    GO_Q_RANGE,
    GO_Q_UNVISITED,
    GO_Q_OFF_BOARD,
    /* `part` is a bin of KataGo's score distribution. */
    GO_SCORE_NEGATIVE,
    GO_SCORE_SUM,
    GO_SCORE_SPREAD,
    GO_SCORE_MEAN,
    GO_SCORE_UNWEIGHTED,
    /* `part` is unused. */
    GO_POLICY_ON_STONE,
    GO_POLICY_ON_KO,
    GO_POLICY_SUICIDE,
    GO_PROBABILITY_RANGE,
    GO_PROBABILITY_SUM,
    GO_TURN,
    GO_RESULT,
    GO_FINDING_KINDS,
};

struct go_finding {
    enum go_finding_kind kind;
    int part;
    int point; /* side * side stands for the pass. */
    double value;
};

/* Holds the first finding of each kind, in the order found. Only `kinds` and `count` must be zeroed
 * before use. */
struct go_findings {
    uint64_t kinds;
    size_t count;
    struct go_finding found[GO_FINDING_KINDS];
};

static inline void go_add_finding(struct go_findings *findings, enum go_finding_kind kind, int part,
                                  int point, double value)
{
    if (!(findings->kinds >> kind & 1))
        findings->found[findings->count++] =
            (struct go_finding){.kind = kind, .part = part, .point = point, .value = value};
    findings->kinds |= UINT64_C(1) << kind;
}

/* Adds a finding unless `point` is GO_NO_POINT. Returns true if it is a real point. */
static inline bool go_add_finding_at(struct go_findings *findings, enum go_finding_kind kind,
                                     int part, int point)
{
    if (point != GO_NO_POINT)
        go_add_finding(findings, kind, part, point, 0);
    return point != GO_NO_POINT;
}

/* Reads one of a record's floats, which need not be aligned. */
static inline float go_float_at(const uint8_t *floats, int index)
{
    float value;
    memcpy(&value, floats + (size_t)index * sizeof value, sizeof value);
    return value;
}

/* Sets `found` to the first `index` below `count` at which `test` is nonzero, or to GO_NO_POINT.
 * Usually there is none, which the first loop shows quickly: compilers vectorise it in lanes of
 * `type`. */
#define GO_FIND(found, type, index, count, test)                                                   \
    do {                                                                                           \
        type any = 0;                                                                              \
        for (int(index) = 0; (index) < (count); (index)++)                                         \
            any |= (type)(test);                                                                   \
        (found) = GO_NO_POINT;                                                                     \
        for (int(index) = 0; any && (found) == GO_NO_POINT; (index)++)                             \
            (found) = (type)(test) ? (index) : GO_NO_POINT;                                        \
    } while (0)

#endif
