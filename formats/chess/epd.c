/* Lists of chess positions: a FEN or an EPD on each line, perhaps with a score and a result. */
#include <ctype.h>

#include "formats/chess/notation.h"
#include "formats/chess/san.h"
#include "formats/chess/text.h"
#include "formats/common/file_names.h"

enum {
    BOARD_WORDS = 4,
    COUNTERS = 2,
};

static struct span take_position(struct span *rest)
{
    struct span fen = *rest;
    for (int word = 0; word < BOARD_WORDS + COUNTERS; word++) {
        struct span after = *rest;
        struct span taken = take_word(&after);
        taken = take_until(&taken, ';');
        int64_t counter;
        if (word >= BOARD_WORDS && !read_integer(taken, &counter))
            break;
        fen.end = rest->at = taken.end;
    }
    return fen;
}

/* A semicolon ends an operation, unless it is in quotes. */
static struct span take_operation(struct span *rest)
{
    struct span operation = {rest->at, rest->at};
    for (bool is_quoted = false; operation.end < rest->end && (is_quoted || *operation.end != ';');
         operation.end++)
        is_quoted ^= *operation.end == '"';
    rest->at = operation.end + (operation.end < rest->end);
    return span_trim(operation);
}

static bool read_result(struct span word, struct chess_sample *sample)
{
    int result;
    if (span_size(word) > 2 && (*word.at == '"' || *word.at == '['))
        word = (struct span){word.at + 1, word.end - 1};
    if (!read_game_result(word, &result) && !read_points(word, &result))
        return false;
    sample->targets.result = (int8_t)chess_turn_score(result, sample->position.turn);
    return true;
}

static void check_moves(struct span words, struct parse *parse)
{
    const struct chess_position *start = &parse->sample.position;
    if (chess_layout_faults(start) || chess_persistent_faults(start) & CHESS_UNPLAYABLE_START)
        return;
    for (struct span word; span_size(word = take_word(&words));) {
        struct chess_position position = *start;
        word.end -= span_size(word) > 1 && word.end[-1] == ',';
        const struct played_move played = play_word(chess_kernels(SIMD_PORTABLE), word, &position);
        if (played.fault)
            parse_add_fault(parse, played.fault, parse->position_line,
                            (struct text_error){word, played.why});
    }
}

/* Returns NULL, or what is wrong with the operation. */
static const char *read_operation(struct span operation, struct parse *parse)
{
    struct chess_sample *sample = &parse->sample;
    struct span rest = operation;
    const struct span code = take_word(&rest);
    int64_t number;
    rest = span_trim(rest);
    if (span_is(code, "ce")) {
        if (!read_integer(rest, &number) || number < -INT16_MAX || number > INT16_MAX)
            return "gives no score from -32,767 to 32,767";
        sample->targets.score = (int16_t)number;
        sample->targets.is_skipped = false;
    } else if (span_is(code, "hmvc") || span_is(code, "fmvn")) {
        if (!read_integer(rest, &number) || number < 0 || number > UINT16_MAX)
            return "gives no counter from 0 to 65,535";
        *(*code.at == 'h' ? &sample->position.clock : &sample->fullmove) = (uint16_t)number;
    } else if (span_is(code, "bm") || span_is(code, "am") || span_is(code, "sm")) {
        check_moves(rest, parse);
    } else if (span_is(code, "c9")) {
        read_result(rest, sample); /* It is a comment, which need not be a result. */
    } else if (!isalpha(*code.at) && !read_result(operation, sample)) {
        return "is neither an operation of EPD nor a result such as [1.0] or 1-0";
    }
    return NULL;
}

static void parse_line(struct view record, struct parse *parse)
{
    struct lines lines = {.view = record};
    struct line line = {0};
    next_uncommented_line(&lines, &line);
    parse->position_line = parse->move_line = line.number;
    parse->sample.targets = chess_stockfish_targets(CHESS_SKIP_SCORE, 0, CHESS_NO_RESULT);
    struct text_error error = read_fen(take_position(&line.text), &parse->sample);
    while (!error.why && line.text.at < line.text.end) {
        error.text = take_operation(&line.text);
        error.why = span_size(error.text) ? read_operation(error.text, parse) : NULL;
    }
    if (error.why)
        parse_add_fault(parse, CHESS_SYNTAX, line.number, error);
}

static void encode(const struct compute *compute, const void *samples, size_t count,
                   struct buffer *out)
{
    (void)compute;
    for (const struct chess_sample *sample = samples; count > 0; count--, sample++) {
        const struct chess_targets *targets = &sample->targets;
        chess_print_epd(out, &sample->position);
        buffer_printf(out, " hmvc %u; fmvn %u;", sample->position.clock, sample->fullmove);
        if (!targets->is_skipped)
            buffer_printf(out, " ce %d;", max_int(targets->score, -INT16_MAX));
        if (targets->result != CHESS_NO_RESULT)
            buffer_printf(
                out, " c9 \"%s\";",
                game_result_word(chess_turn_score(targets->result, sample->position.turn)));
        buffer_print(out, "\n");
    }
}

static enum line_match check_line(struct span line)
{
    struct chess_sample sample;
    if (is_comment(line))
        return LINE_NEUTRAL;
    const bool has_position = !read_fen(take_position(&line), &sample).why;
    return has_position && !span_starts(span_trim(line), "|") ? LINE_DISTINCTIVE : LINE_FOREIGN;
}

static enum probe_score probe(const struct probe_data *data)
{
    /* bullet's text that is cut within its first line would pass for one position. */
    return is_named_as(&bullet_text_format, data->name)
               ? PROBE_NONE
               : probe_lines(&epd_format, data, check_line);
}

const struct format epd_format = {
    .name = "epd",
    .summary = "chess positions, one a line, in FEN or EPD",
    .extensions = (const char *const[]){".epd", ".fen", NULL},
    .family = &chess_family,
    .traits = {.is_text = true},
    .fields = CHESS_FIELD_TARGETS | CHESS_FIELD_STATE | CHESS_FIELD_960 | CHESS_FIELD_SKIPS |
              CHESS_FIELD_GAPS,
    .probe = probe,
    .open = chess_text_open,
    .records = &chess_text_record_ops,
    .write = &(const struct write_ops){.encode = encode, .unwritable = CHESS_UNENCODABLE},
    .severities = bullet_severities,
    .priv = &(const struct chess_text){.parse = parse_line},
};
