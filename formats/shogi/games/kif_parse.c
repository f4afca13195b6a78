/* Reads one KIF game. Its main line ends at the first variation. */
#include "formats/shogi/games/kif.h"

enum {
    MAX_QUOTED = 60,
    RANKS = 9,
};

struct kif_game {
    struct csa_game csa;
    struct span text; /* The current line, in UTF-8. */
    bool has_content, has_numbered_lines, is_in_variations;
    int ranks, last_to;
    struct shogi_position diagram, named_start;
    const char *why_unnamed; /* What is wrong with the handicap's name. */
    uint32_t handicap_line;
    bool gives_turn;
    struct csa_ending ending, summary;
};

static bool contains(struct span text, const char *part)
{
    return memmem(text.at, span_size(text), part, strlen(part)) != NULL;
}

static void refuse(struct kif_game *kif, size_t ply, const char *why)
{
    const size_t size = utf8_prefix_size(kif->text.at, min_u64(span_size(kif->text), MAX_QUOTED));
    game_error(kif->csa.table, SHOGI_SYNTAX, ply, kif->csa.line.number, "\"%.*s\" %s%s", (int)size,
               kif->text.at, why, quote_of(kif->text).hint);
}

static void end_setup(struct kif_game *kif)
{
    struct csa_game *csa = &kif->csa;
    if (csa->is_set_up)
        return;
    if (kif->ranks > 0 && kif->ranks < RANKS)
        game_error(csa->table, SHOGI_SYNTAX, SIZE_MAX, csa->game->start_line,
                   "the diagram has %d of the 9 ranks", kif->ranks);
    if (kif->ranks == 0 && kif->why_unnamed)
        game_error(csa->table, SHOGI_SYNTAX, SIZE_MAX, kif->handicap_line, "手合割 %s",
                   kif->why_unnamed);
    struct shogi_position *start = &csa->game->start.shogi;
    *start = kif->ranks ? kif->diagram : kif->named_start;
    memcpy(start->hands, kif->diagram.hands, sizeof start->hands);
    csa->has_pieces = true;
    end_csa_setup(csa, kif->gives_turn ? kif->diagram.turn : kif->named_start.turn);
}

/* Reads a move such as ７七角成(22), 同　歩(23) or ５五角打. */
static bool read_move(const struct kif_game *kif, struct span text, struct csa_move *move,
                      int *type)
{
    if (span_take(&text, "同")) {
        move->to = kif->last_to;
        text = kif_trim(text);
    } else {
        const int file = take_kif_digit(&text);
        const int rank = take_kif_digit(&text);
        move->to = file && rank ? 9 * (file - 1) + rank - 1 : SHOGI_NO_SQUARE;
    }
    move->type = *type = take_kif_piece(&text);
    while (span_take(&text, "左") || span_take(&text, "右") || span_take(&text, "直") ||
           span_take(&text, "上") || span_take(&text, "寄") || span_take(&text, "引") ||
           span_take(&text, "不成"))
        continue;
    const bool promotes = span_take(&text, "成");
    const bool is_drop = span_take(&text, "打");
    move->type += promotes ? SHOGI_PROMOTED : 0;
    move->from = span_byte(text, 0) == '(' && span_byte(text, 3) == ')' ? csa_square(text.at + 1)
                                                                        : SHOGI_NO_SQUARE;
    return *type && move->to != SHOGI_NO_SQUARE && !(promotes && *type >= SHOGI_GOLD) &&
           is_drop == (move->from == SHOGI_NO_SQUARE);
}

static const char *add_move(struct kif_game *kif, struct span text)
{
    struct csa_game *csa = &kif->csa;
    struct csa_move move;
    int type;
    const bool is_read = read_move(kif, text, &move, &type);
    const int side = (int)((csa->game->start.shogi.turn ^ csa->game->ply_count) & 1);
    const bool was_right = !csa->why_wrong;
    const char *why = add_csa_move(csa, side, is_read ? &move : NULL);
    if (!is_read)
        return "is no move like ７六歩(77)";
    kif->last_to = move.to;
    /* CSA names the piece after the move, and so cannot tell whether 馬 or 角成 is right. */
    const int piece = move.from == SHOGI_NO_SQUARE ? 0 : csa->position.board[move.from];
    if (piece && shogi_type_of(piece) != type && !csa->why_wrong &&
        !(csa->game->faults & SHOGI_UNREPLAYABLE))
        note_wrong_csa_move(csa, "names another piece than stands on its origin");
    if (was_right && csa->why_wrong)
        csa->wrong_move.text = (struct span){0};
    return why;
}

static const char *read_numbered_line(struct kif_game *kif)
{
    struct csa_game *csa = &kif->csa;
    struct span rest = kif->text;
    int64_t number = 0;
    take_integer(&rest, &number);
    rest = kif_trim(rest);
    end_setup(kif);
    if (!kif->has_numbered_lines)
        csa->game->start_ply = (uint16_t)min_u64((uint64_t)number, UINT16_MAX);
    kif->has_numbered_lines = true;
    const bool has_square = span_byte(rest, 0) == (uint8_t)*kif_file_name(1);
    for (const struct csa_ending *ending = kif_endings; !has_square && ending->name; ending++) {
        if (span_starts(rest, ending->name)) {
            kif->ending = csa->ending ? kif->ending : *ending;
            csa->ending = &kif->ending;
            csa->ending_line = csa->line.number;
            return NULL;
        }
    }
    const bool is_in_order = (uint64_t)number == csa->game->start_ply + csa->game->ply_count;
    const char *why = add_move(kif, rest);
    return why || is_in_order
               ? why
               : "does not have the next move's number, so lines are lost or repeated";
}

/* A summary has a form such as まで131手で先手の勝ち. */
static void read_summary(struct kif_game *kif)
{
    const struct span text = kif->text;
    const bool names_black = contains(text, "先手の") || contains(text, "下手の");
    const bool names_white = contains(text, "後手の") || contains(text, "上手の");
    struct csa_ending *summary = &kif->summary;
    if (names_black != names_white && (contains(text, "勝ち") || contains(text, "負け")))
        *summary =
            (struct csa_ending){"まで",
                                contains(text, "反則")   ? ENDING_ILLEGAL_MOVE
                                : contains(text, "切れ") ? ENDING_TIME
                                                         : ENDING_RESIGNATION,
                                names_black == contains(text, "勝ち") ? LOSER_WHITE : LOSER_BLACK};
    for (const struct csa_ending *ending = kif_endings; ending->name && !summary->name; ending++) {
        if (contains(text, ending->name))
            *summary = *ending;
    }
    kif->csa.ending_line = kif->csa.ending ? kif->csa.ending_line : kif->csa.line.number;
}

/* Shogidokoro writes the mover's score as a comment of its own. */
static void read_score(struct ply *ply, struct span text)
{
    int64_t score;
    if (span_starts(text, "+Mate") || span_starts(text, "-Mate"))
        score = *text.at == '+' ? SHOGI_MATE_SCORE : -SHOGI_MATE_SCORE;
    else if (!read_integer(text, &score))
        return;
    ply->score = (int16_t)(score > INT16_MAX ? INT16_MAX : score < -INT16_MAX ? -INT16_MAX : score);
    ply->has_score = true;
}

static bool split_header(struct span text, struct span *key, struct span *value)
{
    for (const uint8_t *at = text.at; at < text.end; at++) {
        *value = (struct span){at, text.end};
        if (span_take(value, ":") || span_take(value, "：")) {
            *key = kif_trim((struct span){text.at, at});
            *value = kif_trim(*value);
            return true;
        }
    }
    return false;
}

static int side_named(struct span *text)
{
    if (span_take(text, "先手") || span_take(text, "下手"))
        return SHOGI_BLACK;
    return span_take(text, "後手") || span_take(text, "上手") ? SHOGI_WHITE : -1;
}

/* Other text before the moves, such as a title or the diagram's frame, carries nothing. */
static const char *read_setup(struct kif_game *kif)
{
    struct span key = kif->text;
    struct span value = {0};
    if (span_starts(key, "|")) {
        kif->csa.game->start_line = kif->ranks ? kif->csa.game->start_line : kif->csa.line.number;
        return kif->ranks == RANKS ? "is a tenth rank"
                                   : read_kif_rank(key, kif->ranks++, &kif->diagram);
    }
    if (span_starts(key, "▲") || span_starts(key, "△") || span_starts(key, "☗") ||
        span_starts(key, "☖"))
        return "is KI2, which shardvet does not read; save the game as KIF or CSA";
    const bool is_header = split_header(kif->text, &key, &value);
    kif->has_content |= is_header;
    if (span_is(key, "手合割")) {
        kif->why_unnamed = set_kif_handicap(value, &kif->named_start);
        kif->handicap_line = kif->csa.line.number;
    }
    const int side = side_named(&key);
    if (side >= 0 && is_header && span_is(key, "の持駒"))
        return read_kif_hand(value, kif->diagram.hands[side]);
    if (side >= 0 && span_is(key, "番")) {
        kif->gives_turn = true;
        kif->diagram.turn = (uint8_t)side;
    }
    return NULL;
}

static bool is_numbered(struct span text)
{
    int64_t number;
    if (!is_digit(*text.at) || !take_integer(&text, &number))
        return false;
    return text.at == text.end || is_blank(*text.at) || span_starts(text, "　");
}

/* Files that `cat` has joined have nothing between them but the next game's headers. */
static bool starts_next_game(const struct kif_game *kif)
{
    struct span key;
    struct span value;
    return kif->has_numbered_lines && !is_digit(*kif->text.at) &&
           (span_starts(kif->text, "手数--") ||
            (split_header(kif->text, &key, &value) && !span_is(key, "変化")));
}

static void read_line(struct kif_game *kif)
{
    const size_t ply = kif->csa.game->ply_count;
    const char *why = NULL;
    if (kif->is_in_variations || (kif->has_numbered_lines && span_starts(kif->text, "変化")))
        kif->is_in_variations = true;
    else if (is_numbered(kif->text))
        why = memchr(kif->text.at, '\r', span_size(kif->text)) ? "is no move like ７六歩(77)"
                                                               : read_numbered_line(kif);
    else if (span_starts(kif->text, "まで"))
        read_summary(kif);
    else
        why = kif->has_numbered_lines ? "is no move, comment or summary" : read_setup(kif);
    if (why)
        refuse(kif, kif->csa.game->ply_count > ply ? ply : SIZE_MAX, why);
}

static void conclude(struct kif_game *kif)
{
    struct csa_game *csa = &kif->csa;
    end_setup(kif);
    if (csa->game->faults & SHOGI_UNREPLAYABLE)
        return;
    const int turn = (int)((csa->game->start.shogi.turn ^ csa->game->ply_count) & 1);
    const enum winner summarised =
        kif->summary.name ? csa_winner(kif->summary.loser, turn) : WINNER_UNKNOWN;
    if (summarised != WINNER_UNKNOWN && (!csa->ending || kif->ending.loser == LOSER_UNKNOWN)) {
        kif->ending = kif->summary;
        csa->ending = &kif->ending;
    }
    /* The foul of 反則勝ち may be taken back, which must not change who has lost. */
    if (csa->ending && kif->ending.loser == LOSER_LAST_MOVED)
        kif->ending.loser = turn == SHOGI_BLACK ? LOSER_WHITE : LOSER_BLACK;
    conclude_csa_game(csa);
    if (summarised != WINNER_UNKNOWN && summarised != csa->game->winner)
        game_error(csa->table, SHOGI_RESULT_FLAGS, SIZE_MAX, csa->ending_line,
                   "the summary gives another result than %s, which is used", kif->ending.name);
}

/* KIF is in CP932 or in UTF-8. None of its words in CP932 is valid UTF-8. */
static void decode_line(struct kif_game *kif)
{
    static const struct text_encoding cp932 = {.name = KIF_ENCODING};
    struct game_table *table = kif->csa.table;
    kif->text = kif->csa.line.text;
    if (utf8_prefix_size(kif->text.at, span_size(kif->text)) < span_size(kif->text) &&
        (!decode_to_utf8(&table->decoder, &cp932, &kif->text) && span_size(kif->text) == 0))
        kif->text = span_of_text("?");
    table->arena.failed |= table->decoder.text.failed;
    kif->text = kif_trim(kif->text);
}

size_t parse_kif_game(struct game_table *table, struct view view)
{
    struct kif_game kif = {.csa = {.table = table, .game = game_add(table)},
                           .last_to = SHOGI_NO_SQUARE,
                           .named_start = *standard_opening()};
    struct csa_game *csa = &kif.csa;
    if (!csa->game)
        return 0;
    csa->game->start_ply = 1;
    size_t size = view.is_last ? view.size : 0;
    size_t own_end = 0;
    for (struct lines lines = {.view = view}; next_line(&lines, &csa->line);) {
        const uint8_t first = *csa->line.text.at;
        if (first == '*' && csa->last_ply && !csa->ending && !kif.is_in_variations &&
            !csa->last_ply->has_score)
            read_score(csa->last_ply, (struct span){csa->line.text.at + 1, csa->line.text.end});
        if (first != '*' && first != '#' && first != '&' && first != '\x1a') {
            decode_line(&kif);
            if (span_size(kif.text) && starts_next_game(&kif)) {
                size = own_end;
                break;
            }
            if (span_size(kif.text))
                read_line(&kif);
        }
        own_end = first == '#' ? own_end : lines.used;
    }
    if (size == 0) {
        game_retract(table);
        return 0;
    }
    if (memchr(view.bytes, 0, size) ||
        (memchr(view.bytes, '\r', size) && !memchr(view.bytes, '\n', size)))
        game_error(table, SHOGI_SYNTAX, SIZE_MAX, 0,
                   "the text must be in Shift_JIS or UTF-8, without zero bytes, and its lines must "
                   "end in LF or CRLF");
    if (!kif.has_content && !kif.has_numbered_lines)
        game_error(table, SHOGI_SYNTAX, SIZE_MAX, 0,
                   "the text has neither a header nor a move of KIF");
    conclude(&kif);
    return size;
}
