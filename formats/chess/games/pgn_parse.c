/* Reads one PGN game. Only the board tells what a move means, so the moves are played as they are
 * read. Variations are skipped. */
#include "formats/chess/fen.h"
#include "formats/chess/games/games.h"
#include "formats/chess/san.h"
#include "formats/games/text.h"

#define NO_BREAK_SPACE "\xc2\xa0" /* Text that was copied from a web page has these. */
#define FIRST_TAG "[Event "
#define NEXT_GAME "\n" FIRST_TAG

enum {
    COMMENT_STEP = 256,      /* A comment's end is sought in steps, as it may never come. */
    END_OF_FILE_MARK = 0x1a, /* DOS programs end a file with this byte. */
};

enum byte_kind {
    IN_WORD,
    BLANK,
    DELIMITER,
};

static const uint8_t byte_kinds[256] = {[' '] = BLANK,
                                        ['\t'] = BLANK,
                                        ['\r'] = BLANK,
                                        ['\n'] = BLANK,
                                        [END_OF_FILE_MARK] = BLANK,
                                        ['{'] = DELIMITER,
                                        ['('] = DELIMITER,
                                        [')'] = DELIMITER,
                                        [';'] = DELIMITER,
                                        ['$'] = DELIMITER,
                                        ['['] = DELIMITER};

struct pgn_game {
    struct game_table *table;
    struct game *game;
    const struct chess_kernels *kernels;
    const uint8_t *start;
    struct span rest;
    struct pgn_tags tags;
    bool has_tags, has_moves, is_over;
    size_t depth; /* The number of open variations. */
    struct chess_position position;
    struct ply *last_ply;
    struct pgn_score next_score;
    struct span last_comment, token;
};

static uint32_t line_at(const struct pgn_game *pgn, const uint8_t *at)
{
    return (uint32_t)count_lines(pgn->start, (size_t)(at - pgn->start));
}

/* After the first such fault, the rest of the game is only counted. */
static void refuse(struct pgn_game *pgn, fault_set fault, size_t ply, struct span text,
                   const char *why)
{
    if (!(pgn->game->faults & CHESS_UNREPLAYABLE))
        game_text_error(pgn->table, fault, ply, line_at(pgn, text.at), text, why);
}

static void begin_moves(struct pgn_game *pgn)
{
    struct chess_sample start = *chess_opening();
    const struct pgn_tags *tags = &pgn->tags;
    pgn->has_moves = true;
    if (!is_chess_variant(tags->variant)) {
        refuse(pgn, CHESS_OTHER_VARIANT, SIZE_MAX, tags->variant,
               "is a variant whose rules shardvet does not know");
        return;
    }
    const struct text_error error =
        span_size(tags->fen) ? read_fen(tags->fen, &start) : (struct text_error){0};
    if (error.why) {
        refuse(pgn, CHESS_SYNTAX, SIZE_MAX, error.text, error.why);
        return;
    }
    pgn->game->start_line = tags->fen.at ? line_at(pgn, tags->fen.at) : 0;
    start_chess_game(pgn->game, &start);
    pgn->position = pgn->game->start.chess;
}

static void read_move(struct pgn_game *pgn, struct span word)
{
    if (!pgn->has_moves)
        begin_moves(pgn);
    const unsigned turn = pgn->position.turn;
    const size_t index = pgn->game->ply_count;
    const struct played_move played = pgn->game->faults & CHESS_UNREPLAYABLE
                                          ? (struct played_move){0}
                                          : play_word(pgn->kernels, word, &pgn->position);
    struct ply *ply = pgn->last_ply = game_add_plies(pgn->table, 1);
    if (played.fault)
        refuse(pgn, played.fault, index, word, played.why);
    if (!ply)
        return;
    ply->move = played.move;
    ply->faults = played.transient_faults;
    ply->offset = (uint32_t)(word.at - pgn->start);
    ply->has_score = pgn->next_score.kind == NEXT_SCORE;
    ply->score = chess_turn_score(pgn->next_score.value, turn);
    pgn->next_score = (struct pgn_score){0};
}

/* These are marks such as !?, +- and "e.p.", which stand apart from their move. */
static bool is_remark(struct span word)
{
    const uint8_t *at = word.at;
    while (at < word.end && *at && strchr("!?+-=/#.", *at))
        at++;
    return (at == word.end && !span_is(word, "--")) || span_is(word, "e.p.");
}

static void read_word(struct pgn_game *pgn)
{
    struct span word = {pgn->rest.at, pgn->rest.at + 1};
    while (word.end < pgn->rest.end && byte_kinds[*word.end] == IN_WORD &&
           !span_starts((struct span){word.end, pgn->rest.end}, NO_BREAK_SPACE))
        word.end++;
    pgn->rest.at = word.end;
    if (pgn->depth > 0)
        return;
    const uint8_t first = *word.at;
    if ((first | ' ') >= 'a' && first < 128 && span_byte(word, 1) != '.') {
        read_move(pgn, word);
        return;
    }
    struct span move = {word.at + (first == '$'), word.end};
    while (is_digit(span_byte(move, 0)))
        move.at++;
    if (move.at == move.end && !span_is(word, "0000"))
        return;
    const bool is_numbered = span_starts(move, ".");
    while (span_take(&move, "."))
        continue;
    int result;
    if (!is_numbered && (span_is(word, "*") || read_game_result(word, &result))) {
        pgn->token = word;
        pgn->is_over = true;
    } else if (!is_remark(is_numbered ? move : word)) {
        read_move(pgn, is_numbered ? move : word);
    }
}

static void take_score(struct pgn_game *pgn, struct span comment)
{
    const struct pgn_score score = read_pgn_score(comment, pgn->position.turn);
    if (score.kind == NEXT_SCORE) {
        pgn->next_score = score;
    } else if (score.kind != NO_PGN_SCORE && pgn->last_ply) {
        pgn->last_ply->has_score = true;
        pgn->last_ply->score = chess_turn_score(
            score.value, score.kind == WHITES_SCORE ? pgn->position.turn ^ 1U : CHESS_WHITE);
    }
}

/* Returns the closing brace, the end of the line before the next game, or the end of the text. */
static const uint8_t *find_comment_end(struct span rest)
{
    for (const uint8_t *at = rest.at; at < rest.end;) {
        const size_t size = min_u64(COMMENT_STEP, (size_t)(rest.end - at));
        const uint8_t *brace = memchr(at, '}', size);
        const uint8_t *stop = brace ? brace : at + size;
        for (; (at = memchr(at, '\n', (size_t)(stop - at))); at++) {
            if (span_starts((struct span){at, rest.end}, NEXT_GAME))
                return at;
        }
        if (brace)
            return brace;
        at = stop;
    }
    return rest.end;
}

static void read_comment(struct pgn_game *pgn)
{
    const struct span comment = {pgn->rest.at + 1, find_comment_end(pgn->rest)};
    pgn->rest.at = comment.end;
    if (!span_take(&pgn->rest, "}")) {
        refuse(pgn, CHESS_SYNTAX, pgn->game->ply_count, (struct span){comment.at - 1, comment.end},
               "starts a comment that does not end");
        pgn->is_over = true;
    } else if (pgn->depth == 0 && !pgn->is_over) {
        if (!pgn->has_moves && pgn->has_tags && memmem(comment.at, span_size(comment), "[%eval", 6))
            begin_moves(pgn);
        pgn->last_comment = comment;
        take_score(pgn, comment);
    }
}

/* Returns false if the tag belongs to the next game. */
static bool read_tag(struct pgn_game *pgn)
{
    if (pgn->has_moves || pgn->depth > 0 ||
        (pgn->tags.has_event && span_starts(pgn->rest, FIRST_TAG)))
        return false;
    const uint8_t *start = pgn->rest.at;
    pgn->has_tags = true;
    if (!take_pgn_tag(&pgn->rest, &pgn->tags))
        refuse(pgn, CHESS_SYNTAX, SIZE_MAX, (struct span){start, pgn->rest.at},
               "is no tag like [Name \"value\"]");
    return true;
}

static bool starts_line(const struct pgn_game *pgn)
{
    const uint8_t *at = pgn->rest.at;
    while (at > pgn->start && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at == pgn->start || at[-1] == '\n' || at[-1] == '\r';
}

static void skip_line(struct span *rest)
{
    while (rest->at < rest->end && *rest->at != '\n' && *rest->at != '\r')
        rest->at++;
}

/* Reads up to the game's result, or else to the next game's tags. */
static void read_tokens(struct pgn_game *pgn)
{
    struct span *rest = &pgn->rest;
    while (!pgn->is_over && rest->at < rest->end) {
        const uint8_t byte = *rest->at;
        if (byte_kinds[byte] == BLANK) {
            rest->at++;
        } else if (byte == '{') {
            read_comment(pgn);
        } else if (byte == '(' || (byte == ')' && pgn->depth > 0)) {
            pgn->depth += byte == '(' ? 1 : SIZE_MAX;
            rest->at++;
        } else if (byte == ';' || (byte == '%' && starts_line(pgn))) {
            skip_line(rest);
        } else if (byte == '[' &&
                   (!pgn->has_moves || starts_line(pgn) || span_starts(*rest, FIRST_TAG))) {
            if (!read_tag(pgn))
                return;
        } else if (byte < 128 ||
                   !(span_take(rest, BYTE_ORDER_MARK) || span_take(rest, NO_BREAK_SPACE))) {
            read_word(pgn);
        }
    }
}

/* The game keeps the comments on the line of its result, and the empty lines after it. */
static void read_tail(struct pgn_game *pgn)
{
    struct span *rest = &pgn->rest;
    const uint8_t *line_start = NULL;
    while (rest->at < rest->end &&
           (byte_kinds[*rest->at] == BLANK || (*rest->at == '{' && !line_start))) {
        if (*rest->at == '{')
            read_comment(pgn);
        else if (*rest->at++ == '\n')
            line_start = rest->at;
    }
    rest->at = line_start && rest->at < rest->end ? line_start : rest->at;
}

static void conclude(struct pgn_game *pgn)
{
    struct game *game = pgn->game;
    const uint8_t *end = span_trim((struct span){pgn->start, pgn->rest.at}).end;
    if (!pgn->has_moves)
        begin_moves(pgn);
    if (pgn->depth > 0 && !(game->faults & CHESS_UNREPLAYABLE))
        game_error(pgn->table, CHESS_SYNTAX, game->ply_count, line_at(pgn, end),
                   "a variation is not closed");
    int of_token;
    int of_tag;
    const bool has_token = read_game_result(pgn->token, &of_token);
    const bool has_tag = read_game_result(pgn->tags.result, &of_tag);
    if (has_token || has_tag)
        game->winner = winner_of(has_token ? of_token : of_tag, CHESS_WHITE);
    else if (game->ply_count > 0 && !(game->faults & CHESS_UNREPLAYABLE))
        game_error(pgn->table, CHESS_RESULT_MISSING, SIZE_MAX, line_at(pgn, end),
                   "the game has no result");
    if (has_token && has_tag && of_token != of_tag)
        game_error(pgn->table, CHESS_RESULT_WRONG, SIZE_MAX, line_at(pgn, end),
                   "the Result tag says %s, and the moves end with %s", game_result_word(of_tag),
                   game_result_word(of_token));
    if (!(game->faults & CHESS_UNREPLAYABLE))
        game->flags = (pgn->token.at ? 0 : PGN_LACKS_TOKEN) |
                      (contradicts_result(game, &pgn->position) ? 0 : PGN_IS_PLAYED);
    game->ending = pgn_ending(&pgn->tags, pgn->last_comment, game->winner);
    memcpy(game->ratings, pgn->tags.ratings, sizeof game->ratings);
}

size_t parse_pgn_game(struct game_table *table, struct view view)
{
    struct pgn_game pgn = {.table = table,
                           .game = game_add(table),
                           .kernels = chess_kernels(table->simd),
                           .start = view.bytes,
                           .rest = span_of(view.bytes, view.size)};
    if (!pgn.game)
        return 0;
    read_tokens(&pgn);
    if (pgn.is_over)
        read_tail(&pgn);
    /* Enough must follow to show that the next game starts there. */
    const bool is_whole = view.is_last || span_size(pgn.rest) > strlen(NEXT_GAME);
    const bool is_game = pgn.has_tags || pgn.has_moves || pgn.is_over || pgn.depth > 0;
    if (is_whole && is_game)
        conclude(&pgn);
    else
        game_retract(table);
    return is_whole ? (size_t)(pgn.rest.at - view.bytes) : 0;
}
