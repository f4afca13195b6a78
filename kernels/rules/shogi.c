#include "kernels/rules/tables.h"

#define MISALIGNED "Damaged or zeroed bytes, or the wrong format."

/* Rules that share this text are counted together when looking for a widespread fault. */
static const char misread[] = "The bytes are probably in another format, such as Apery's 42-byte "
                              "hcpe or, in chess, marlinformat. If the format was misjudged, "
                              "--format sets it; `shardvet formats` lists the choices.";

const struct rule_info shogi_rules[RULE_COUNT] = {
    [RULE_KING_SQUARE] =
        {
            .name = "king-square",
            .severity = SEVERITY_ERROR,
            .summary = "The position does not have two kings on two different squares.",
            .harm = "Decoders index arrays with the kings' squares unchecked, and corrupt memory.",
            .cause = MISALIGNED " Shogi mate problems with one king cannot be stored either.",
            .cure = DROP_THEM,
            .widespread = misread,
        },
    [RULE_POSITION_CODE] =
        {
            .name = "position-code",
            .severity = SEVERITY_ERROR,
            .summary = "The record's bits do not decode to a position.",
            .harm = "Decoders read past the record, or go on with a half-built board.",
            .cause =
                MISALIGNED " Shogi handicap positions written before 2024 are broken in this way.",
            .cure = DROP_THEM,
            .widespread = misread,
        },
    [RULE_PIECE_COUNT] =
        {
            .name = "piece-count",
            .severity = SEVERITY_ERROR,
            .summary = "The pieces do not add up to a shogi set, or are more than a chess set and "
                       "its promotions give.",
            .harm = "The position cannot come from play, and a surplus piece may be written past "
                    "the end of its features.",
            .cause =
                MISALIGNED " Shogi handicap positions written before 2024 are broken in this way.",
            .cure = DROP_THEM,
            .widespread = misread,
        },
    [RULE_DEAD_PIECE] =
        {
            .name = "dead-piece",
            .severity = SEVERITY_ERROR,
            .summary = "An unpromoted pawn, lance or knight stands where it can never move.",
            .harm = "For a pawn, dlshogi writes its attack outside the feature array.",
            .cause = DAMAGED_OR_EDITED,
            .cure = DROP_THEM,
        },
    [RULE_NIFU] =
        {
            .name = "nifu",
            .severity = SEVERITY_ERROR,
            .summary = "One side has two unpromoted pawns on a file.",
            .harm = NOT_FROM_PLAY,
            .cause = DAMAGED_OR_EDITED,
            .cure = DROP_THEM,
        },
    [RULE_KING_CAPTURABLE] =
        {
            .name = "king-capturable",
            .severity = SEVERITY_ERROR,
            .summary = "The side that is not to move is in check.",
            .harm = NOT_FROM_PLAY " Engines that search it take the king and crash.",
            .cause = DAMAGED_OR_EDITED,
            .cure = DROP_THEM,
        },
    [RULE_TOO_MANY_CHECKERS] =
        {
            .name = "too-many-checkers",
            .severity = SEVERITY_ERROR,
            .summary = "More than two pieces give check.",
            .harm = NOT_FROM_PLAY,
            .cause = DAMAGED_OR_EDITED,
            .cure = DROP_THEM,
        },
    [RULE_HANDICAP] =
        {
            .name = "handicap",
            .severity = SEVERITY_WARNING,
            .summary = "Some pieces are out of play, as in a handicap game.",
            .harm = "The position is legal, but dlshogi's training loader aborts on it.",
            .cause = "Handicap games among even ones.",
            .cure = "For dlshogi, drop them with `shardvet clean`. For a trainer that reads them, "
                    "pass --warn handicap.",
            .as_error = "dlshogi's loader aborts on such positions (--warn handicap keeps them)",
            .widespread = "These are handicap games, which dlshogi cannot load. If your trainer "
                          "can, pass --warn handicap.",
        },
    [RULE_HAND_ORDER] =
        {
            .name = "hand-order",
            .severity = SEVERITY_WARNING,
            .summary = "The pieces in hand are stored in an unusual order.",
            .harm = "It decodes correctly, but equal positions no longer have equal bytes.",
            .cause = "Another encoder, or a flipped bit that gave a piece to the other side. In "
                     "psv, YaneuraOu's order from before 2024 counts as usual.",
            .cure =
                "Converting to another format restores the order; --deny hand-order drops them.",
        },
    [RULE_MOVE_MISSING] =
        {
            .name = "move-missing",
            .severity = SEVERITY_WARNING,
            .summary =
                "The move is none (0), null, resign or win, so it cannot be a policy target.",
            .harm = "A policy trains on a meaningless label; dlshogi's builds before 2021 use an "
                    "uninitialised one, which can end in cudaErrorIllegalAddress. Value-only "
                    "training is unharmed.",
            .cause = "In self-play, a race that stores a record before its move. A chess file with "
                     "no moves at all has no finding. In psv, tools that rescore data for value "
                     "training zero the move on purpose.",
            .cure = "For policy training, drop them with `shardvet clean` (in psv, add --deny "
                    "move-missing). For value-only data, pass --ignore move-missing.",
            .widespread = "This is probably value-only data, which stores no moves. If you train "
                          "no policy on it, pass --warn move-missing or --ignore move-missing.",
        },
    [RULE_MOVE_RANGE] =
        {
            .name = "move-range",
            .severity = SEVERITY_ERROR,
            .summary = "The move names a square, a piece or a policy index that does not exist.",
            .harm = "Its label can lie past the policy's classes (2187 in dlshogi, 1858 in Lc0), "
                    "which on a GPU is an illegal address or a device-side assert.",
            .cause = "Uninitialised memory, damaged bytes, or the other format's move encoding.",
            .cure = DROP_THEM,
            .widespread = "The move field probably holds something else, such as a second score, "
                          "or the format is wrong (--format sets it). For value-only training, "
                          "`clean` keeps such records with --ignore move-range,move-illegal.",
        },
    [RULE_MOVE_ILLEGAL] =
        {
            .name = "move-illegal",
            .severity = SEVERITY_ERROR,
            .summary = "The move cannot be played in its position.",
            .harm = "Its label looks valid, so the policy silently learns a wrong target.",
            .cause =
                "A race that left another game's move in place, or a mix-up of move encodings.",
            .cure = DROP_THEM " If there are many, look at the generator.",
            .widespread = "The moves probably belong to other positions or use another encoding, "
                          "as in psv from rshogi before July 2026 or chunks from the rescorer of "
                          "Lc0 0.32, or the format is wrong (--format sets it). For value-only "
                          "training, pass --ignore move-illegal,move-range.",
        },
    [RULE_RESULT_RANGE] =
        {
            .name = "result-range",
            .severity = SEVERITY_ERROR,
            .summary = "The result is not a win, a loss or a draw.",
            .harm = "The value target is wrong. dlshogi takes result 3 as a loss for both sides, "
                    "and bullet's tools panic on it.",
            .cause = "A record written before its game ended, or the other format's result codes.",
            .cure = DROP_THEM,
            .widespread = "The writer probably used other result codes: hcpe has 0 for a draw, 1 "
                          "for Black and 2 for White; psv and Stockfish 1, 0 and -1 for the side "
                          "to move; bullet 2, 1 and 0. Marlinformat looks like bullet's, and is "
                          "not read. If the format was misjudged, --format sets it.",
        },
    [RULE_RESULT_FLAGS] =
        {
            .name = "result-flags",
            .severity = SEVERITY_WARNING,
            .summary = "What a record says of how its game ended contradicts itself or the result.",
            .harm = "In shogi, most loaders ignore these flags, but they hint at a damaged record. "
                    "In chess it is an error, as a mate, a stalemate or a second result shows that "
                    "the value target is wrong.",
            .cause = "Uninitialised or damaged bits in the result byte, or a server's summary that "
                     "overrules the game record.",
            .cure = "--deny result-flags drops them.",
        },
    [RULE_SCORE_RANGE] =
        {
            .name = "score-range",
            .severity = SEVERITY_WARNING,
            .summary = "The score is -32768, or in chess beyond 32000 either way.",
            .harm = "No search gives such a score, and -32768 stays negative when it is negated "
                    "for the other side.",
            .cause = "An overflow, or a marker for no score.",
            .cure = "`shardvet clean` drops them; in shogi, add --deny score-range.",
        },
    [RULE_SCORE_MARKER] =
        {
            .name = "score-marker",
            .severity = SEVERITY_OFF,
            .summary = "The score is YaneuraOu's marker for infinite (32001) or none (32002).",
            .harm = "It is trained as a certain win.",
            .cause = "A search that was stopped before it had a score.",
            .cure = "--deny score-marker drops them.",
        },
    [RULE_SCORE_RESULT] =
        {
            .name = "score-result",
            .severity = SEVERITY_WARNING,
            .summary = "A mate score (30000 or more) favours the side that lost.",
            .harm = "The two value targets pull in opposite directions.",
            .cause = "A missed mate or a loss on time; if frequent, a wrong sign or a stale score.",
            .cure = "--deny score-result drops them.",
        },
    [RULE_SCORE_SIGN] =
        {
            .name = "score-sign",
            .severity = SEVERITY_ERROR,
            .summary =
                "Across a whole file, higher scores go with losses, for both sides or for one.",
            .harm = "The value head learns to prefer losing positions.",
            .cause = "A converter that took scores or results from the wrong side's view. The "
                     "finding is only a warning where chance could explain it.",
            .cure = "Fix the converter and write the file again.",
        },
    [RULE_PADDING] =
        {
            .name = "padding",
            .severity = SEVERITY_OFF,
            .summary = "The record's padding byte is not zero.",
            .harm = "None in training, but equal records no longer have equal bytes.",
            .cause = "C++ writers leave it uninitialised, so it is ordinary and the rule is off.",
            .cure =
                "If your writer always zeroes it, --warn padding or --deny padding shows damage.",
        },
    [RULE_LABEL_MISMATCH] =
        {
            .name = "label-mismatch",
            .severity = SEVERITY_ERROR,
            .summary = "A label in a shard does not match the record's move.",
            .harm = "The policy learns a wrong class, or one out of range.",
            .cause = "Shards rewritten by another tool.",
            .cure = "Convert the sources again.",
        },
    [RULE_FIELD_MISSING] =
        {
            .name = "field-missing",
            .severity = SEVERITY_OFF,
            .summary = "A record lacks a score, a result or another field that its format, or the "
                       "output's, needs.",
            .harm = "Writing zeros would invent a drawn game, and the importers of YaneuraOu and "
                    "Stockfish repeat the previous record's value.",
            .cause = "Bare positions (hcp), shards made from them, or a line that is missing from "
                     "plain text.",
            .cure = "Convert bare positions to hcp or to shards. `shardvet clean` drops records of "
                    "text that lack a line.",
            .widespread = "If these are bare shogi positions, convert them with --to hcp or --to "
                          "shards. If they are text, its writer leaves a line out.",
        },
    [RULE_CANDIDATE_ILLEGAL] =
        {
            .name = "candidate-illegal",
            .severity = SEVERITY_ERROR,
            .summary = "A move with a visit count cannot be played in its position.",
            .harm = "The policy learns a wrong target, and a label out of range is written outside "
                    "the array.",
            .cause = "A search tree reused for the wrong position, or damaged bytes.",
            .cure =
                "`shardvet clean` removes that ply's candidates, and keeps the rest of its game.",
        },
    [RULE_CANDIDATE_REPEATED] =
        {
            .name = "candidate-repeated",
            .severity = SEVERITY_ERROR,
            .summary = "A move is listed twice among one position's candidates.",
            .harm = "One count replaces the other, so the target does not add up to 1. More than "
                    "593 overrun dlshogi's buffers.",
            .cause = "Lists that were merged, or damaged bytes.",
            .cure =
                "`shardvet clean` removes that ply's candidates, and keeps the rest of its game.",
        },
    [RULE_VISITS_ZERO] =
        {
            .name = "visits-zero",
            .severity = SEVERITY_ERROR,
            .summary = "A position has several candidates, and none has a visit.",
            .harm = "Its policy target is 0 divided by 0, and the loss becomes NaN.",
            .cause = "A search that was stopped before its first playout.",
            .cure =
                "`shardvet clean` removes that ply's candidates, and keeps the rest of its game.",
        },
    [RULE_SYNTAX] =
        {
            .name = "syntax",
            .severity = SEVERITY_ERROR,
            .summary = "A game, a position or a record is not written as its format requires.",
            .harm = "Readers stop, skip it, or carry on with the previous record's values.",
            .cause = "A cut line, two writers at once, or another dialect.",
            .cure = DROP_THEM,
        },
    [RULE_ONE_KING] =
        {
            .name = "one-king",
            .severity = SEVERITY_WARNING,
            .summary = "The position has one king, as a mate problem does.",
            .harm = "No packed position can hold it; cshogi writes past the record when it tries.",
            .cause = "Mate problems among games.",
            .cure = "Conversions to binary formats leave these out.",
        },
    [RULE_NO_RESULT] =
        {
            .name = "no-result",
            .severity = SEVERITY_WARNING,
            .summary = "A game does not say how it ended, or ends without a result.",
            .harm = "It has no value target. cshogi calls it a draw.",
            .cause = "An interrupted game, or a file that was cut.",
            .cure = "Conversions to formats that need a result leave these out. --deny no-result "
                    "drops them everywhere.",
        },
    [RULE_OTHER_VARIANT] =
        {
            .name = "other-variant",
            .severity = SEVERITY_ERROR,
            .summary = "A PGN game is of another variant than chess or Chess960, so its moves were "
                       "not checked.",
            .harm = "A chess network would learn from the positions and results of another game.",
            .cause = "An export from a server that also has Crazyhouse, Atomic or other variants.",
            .cure = "`shardvet clean` drops these games.",
        },
    [RULE_REPETITION] =
        {
            .name = "repetition",
            .severity = SEVERITY_WARNING,
            .summary = "Play goes on after a position has occurred four times.",
            .harm = "The game was over by the rules, so its result may be wrong.",
            .cause = "A generator that does not look for repetition.",
            .cure = "--deny repetition drops these games.",
        },
    [RULE_DECLARATION] =
        {
            .name = "declaration",
            .severity = SEVERITY_WARNING,
            .summary = "A game is won by a declaration that the 27-point rule does not allow.",
            .harm = "The declarer may in fact have lost.",
            .cause = "Another rule, such as the try rule, or a log that leaves out the verdict.",
            .cure = "--deny declaration drops these games.",
        },
    [RULE_GAME_EMPTY] =
        {
            .name = "game-empty",
            .severity = SEVERITY_WARNING,
            .summary = "An hcpe3 game has no moves.",
            .harm = "None in training, but it hints at a generator that fails at the start.",
            .cause = "An opening that is already mate, or a search that gave no move.",
            .cure = "--deny game-empty drops them.",
        },
    [RULE_RESULT_CONSTANT] =
        {
            .name = "result-constant",
            .severity = SEVERITY_ERROR,
            .summary = "Across a whole file, the result never varies.",
            .harm = "A value head that trains on results learns a constant.",
            .cause =
                "A writer that never fills the result in, or always names one side. The finding is "
                "only a warning in a small file, or if the scores do not contradict it.",
            .cure =
                "Fix the writer. If you train on the scores alone, pass --ignore result-constant.",
        },
    [RULE_MOVE_ENCODING] =
        {
            .name = "move-encoding",
            .severity = SEVERITY_WARNING,
            .summary = "A psv file's moves are in another encoding.",
            .harm = "Its drops and promotions are illegal as they are read, so dropping them would "
                    "bias a policy.",
            .cause =
                "A converter that left Apery's moves as they were, or rshogi before July 2026.",
            .cure = "Convert the source again. For value-only training, pass --ignore "
                    "move-range,move-illegal.",
        },
};
