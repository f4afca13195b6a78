/* KIF's names for pieces, squares and endings. */
#include "formats/shogi/games/kif.h"

#define WIDE_SPACE "　"

enum {
    CHARACTER = 3, /* Each of these characters has three bytes. */
};

static const char short_names[] = "・歩香桂銀角飛金玉と杏圭全馬龍";
static const char *const files[] = {"１", "２", "３", "４", "５", "６", "７", "８", "９"};
static const char *const ranks[] = {"一", "二", "三", "四", "五", "六", "七", "八", "九"};

const struct csa_ending kif_endings[] = {
    {"投了", ENDING_RESIGNATION, LOSER_TO_MOVE},
    {"詰み", ENDING_RESIGNATION, LOSER_TO_MOVE},
    {"切れ負け", ENDING_TIME, LOSER_TO_MOVE},
    {"時間切れ", ENDING_TIME, LOSER_TO_MOVE},
    {"Time-up", ENDING_TIME, LOSER_TO_MOVE},
    {"反則負け", ENDING_ILLEGAL_MOVE, LOSER_TO_MOVE},
    {"不戦敗", ENDING_INTERRUPTION, LOSER_TO_MOVE},
    {"不戦勝", ENDING_INTERRUPTION, LOSER_LAST_MOVED},
    {"入玉勝ち", ENDING_DECLARATION, LOSER_LAST_MOVED},
    {"反則勝ち", ENDING_ILLEGAL_MOVE, LOSER_LAST_MOVED},
    {"持将棋", ENDING_MOVE_LIMIT, LOSER_NOBODY},
    {"千日手", ENDING_REPETITION, LOSER_NOBODY},
    {"中断", ENDING_INTERRUPTION, LOSER_UNKNOWN},
    {"封じ手", ENDING_INTERRUPTION, LOSER_UNKNOWN},
    {"不詰", ENDING_UNKNOWN, LOSER_UNKNOWN},
    {0},
};

const char *kif_piece_name(int type, bool is_short)
{
    static const char *const names[SHOGI_LAST_TYPE + 1] = {"・",   "歩",   "香",   "桂", "銀",
                                                           "角",   "飛",   "金",   "玉", "と",
                                                           "成香", "成桂", "成銀", "馬", "龍"};
    static const char *const promoted[] = {"杏", "圭", "全"};
    const int base = type - SHOGI_PROMOTED;
    return is_short && base >= SHOGI_LANCE && base <= SHOGI_SILVER ? promoted[base - SHOGI_LANCE]
                                                                   : names[type];
}

const char *kif_file_name(int number)
{
    return files[number - 1];
}

const char *kif_rank_name(int number)
{
    return ranks[number - 1];
}

static bool take_character(struct span *rest, const char *character)
{
    const bool is_there =
        span_size(*rest) >= CHARACTER && memcmp(rest->at, character, CHARACTER) == 0;
    rest->at += is_there ? CHARACTER : 0;
    return is_there;
}

int take_kif_piece(struct span *rest)
{
    struct span text = *rest;
    const bool is_promoted = take_character(&text, "成");
    int type = SHOGI_PAWN;
    while (type <= SHOGI_LAST_TYPE &&
           !take_character(&text, short_names + (ptrdiff_t)CHARACTER * type))
        type++;
    if (type > SHOGI_LAST_TYPE)
        type = take_character(&text, "王")   ? SHOGI_KING
               : take_character(&text, "竜") ? SHOGI_ROOK + SHOGI_PROMOTED
                                             : 0;
    if (!type || (is_promoted && (type < SHOGI_LANCE || type > SHOGI_SILVER)))
        return 0;
    *rest = text;
    return type + (is_promoted ? SHOGI_PROMOTED : 0);
}

int take_kif_digit(struct span *rest)
{
    if (is_digit(span_byte(*rest, 0)))
        return *rest->at++ - '0';
    for (int i = 0; i < 9; i++) {
        if (take_character(rest, files[i]) || take_character(rest, ranks[i]))
            return i + 1;
    }
    return 0;
}

int take_kif_count(struct span *rest)
{
    const int tens = take_character(rest, "十") ? 10 : 0;
    return tens + take_kif_digit(rest);
}

struct span kif_trim(struct span text)
{
    for (text = span_trim(text); take_character(&text, WIDE_SPACE);)
        text = span_trim(text);
    while (span_size(text) >= CHARACTER && memcmp(text.end - CHARACTER, WIDE_SPACE, CHARACTER) == 0)
        text = span_trim((struct span){text.at, text.end - CHARACTER});
    return text;
}
