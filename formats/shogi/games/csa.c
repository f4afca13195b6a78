/* Recognises CSA files, and finds where one game ends and the next starts. */
#include "formats/shogi/games/csa.h"

/* How far the lines so far have come in one game. */
enum stage {
    STAGE_NOTHING,
    STAGE_HEADER,
    STAGE_SETUP,
    STAGE_PLAY,
};

static bool is_version(struct span line)
{
    return span_byte(line, 0) == 'V' && is_digit(span_byte(line, 1));
}

static bool is_sign(uint8_t byte)
{
    return byte == '+' || byte == '-';
}

/* Files that `cat` has joined have no "/" between them. */
static bool starts_next_game(struct span line, enum stage stage)
{
    const uint8_t second = span_byte(line, 1);
    if (*line.at == 'V')
        return stage >= STAGE_SETUP && is_version(line);
    if (*line.at == 'N')
        return stage == STAGE_PLAY && is_sign(second);
    return *line.at == 'P' && stage == STAGE_PLAY &&
           (second == 'I' || second == '1' || is_sign(second));
}

/* Tells whether the line belongs to the next game, if one follows at once. */
static bool may_lead_game(struct span line)
{
    if (span_take(&line, "'"))
        return !span_starts(line, "*") && !span_starts(line, "v=") &&
               !span_starts(line, "summary:") && !span_starts(line, "$END_TIME");
    return *line.at == '$' && !span_starts(line, "$END_TIME");
}

/* Returns the size of the game at the start of the view, or 0 if the view ends too soon. A
 * separator goes with the game after it, or with the last one. */
static size_t cut_game(struct view view)
{
    struct lines lines = {.view = view};
    enum stage stage = STAGE_NOTHING;
    size_t separator = 0;
    size_t own_end = 0;
    for (struct line line; next_line(&lines, &line);) {
        const uint8_t first = *line.text.at;
        if (span_is(line.text, "/")) {
            separator = separator || stage == STAGE_NOTHING ? separator : line.offset;
            continue;
        }
        if (first != '\'' && (separator || starts_next_game(line.text, stage)))
            return separator ? separator : own_end;
        if (!may_lead_game(line.text))
            own_end = lines.used;
        const enum stage reached = is_sign(first) || first == '%' ? STAGE_PLAY
                                   : first == 'P'                 ? STAGE_SETUP
                                   : first != '\''                ? STAGE_HEADER
                                                                  : STAGE_NOTHING;
        stage = reached > stage ? reached : stage;
    }
    return view.is_last ? view.size : 0;
}

static size_t parse(struct game_table *table, struct view view)
{
    const struct view game = {view.bytes, cut_game(view), true};
    struct lines lines = {.view = game};
    for (struct line line; next_line(&lines, &line);) {
        if (!span_is(line.text, "/")) {
            read_csa_game(table, game);
            break;
        }
    }
    return game.size;
}

static field_set find_fields(struct view head)
{
    return memmem(head.bytes, head.size, ",'v=", strlen(",'v=")) ? SHOGI_FIELD_VISITS : 0;
}

static enum line_match check_line(struct span line)
{
    const struct span text = take_until(&line, ',');
    const uint8_t first = span_byte(text, 0);
    const uint8_t second = span_byte(text, 1);
    struct csa_move move;
    if (first == '\'')
        return LINE_NEUTRAL;
    if (is_sign(first) && read_csa_move((struct span){text.at + 1, text.end}, &move))
        return LINE_DISTINCTIVE;
    if (span_is(text, "PI") || (first == 'P' && (second == 'I' || is_sign(second)) &&
                                span_size(text) >= 6 && csa_type(text.at + 4)))
        return LINE_DISTINCTIVE;
    if (first == 'P' && is_digit(second))
        return span_starts((struct span){text.at + 2, text.end}, " * ") ? LINE_DISTINCTIVE
                                                                        : LINE_FITTING;
    const bool fits = is_version(text) || (first == 'T' && is_digit(second)) ||
                      ((first == 'N' || first == 'P') && is_sign(second)) ||
                      ((first == '$' || first == '%') && second > ' ') ||
                      ((is_sign(first) || first == '/') && !second);
    return fits ? LINE_FITTING : LINE_FOREIGN;
}

static enum probe_score probe(const struct probe_data *data)
{
    return probe_lines(&csa_format, data, check_line);
}

const struct format csa_format = {
    .name = "csa",
    .summary = "shogi games as text, with floodgate's and AobaZero's comments",
    .extensions = (const char *const[]){".csa", NULL},
    .family = &shogi_family,
    .traits = {.is_text = true,
               .is_of_games = true,
               .has_game_lengths = true,
               .needs_every_ply = true,
               .keeps_games = true},
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_PLY | SHOGI_FIELD_GAME | SHOGI_FIELD_REASON |
              SHOGI_FIELD_PLAYERS,
    .probe = probe,
    .open = open_games,
    .records = &game_record_ops,
    .write = &(const struct write_ops){.open_writer = open_separating_writer,
                                       .unwritable = SHOGI_UNPLAYABLE},
    .priv = &(const struct game_format){.parse = parse,
                                        .write = write_csa_game,
                                        .find_fields = find_fields},
};
