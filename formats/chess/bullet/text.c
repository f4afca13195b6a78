/* bullet's text: "FEN | score | result" on each line, with score and result for White. */
#include "formats/chess/text.h"
#include "formats/chess/notation.h"

/* Returns 1, 0 or -1, or 2 for a word that is no result. */
static int result_for_white(struct span word)
{
    if (span_size(word) >= 2 && *word.at == '[' && word.end[-1] == ']')
        word = (struct span){word.at + 1, word.end - 1};
    int result;
    return read_points(word, &result) ? result : 2;
}

static void parse_line(struct view record, struct parse *parse)
{
    struct lines lines = {.view = record};
    struct line line = {0};
    struct chess_sample *sample = &parse->sample;
    next_uncommented_line(&lines, &line);
    parse->position_line = line.number;
    struct span rest = line.text;
    struct text_error error = read_fen(take_until(&rest, '|'), sample);
    const struct span score_word = span_trim(take_until(&rest, '|'));
    const struct span result_word = span_trim(rest);
    int64_t score = 0;
    if (!error.why && !span_size(result_word))
        error = (struct text_error){line.text, "is not followed by \"| score | result\""};
    if (!error.why &&
        !(read_integer(score_word, &score) && score >= -INT16_MAX && score <= INT16_MAX))
        error = (struct text_error){score_word, "is no score from -32,767 to 32,767"};
    if (error.why) {
        parse_add_fault(parse, CHESS_SYNTAX, line.number, error);
        return;
    }
    const int result = result_for_white(result_word);
    const int sign = sample->position.turn == CHESS_WHITE ? 1 : -1;
    if (result > 1)
        parse_add_fault(parse, CHESS_RESULT_RANGE, line.number,
                        (struct text_error){result_word, "is no result, which is 1.0, 0.5 or 0.0"});
    sample->targets =
        (struct chess_targets){.score = (int16_t)(sign * score), .result = (int8_t)(sign * result)};
}

static void encode(const struct compute *compute, const void *samples, size_t count,
                   struct buffer *out)
{
    (void)compute;
    static const char *const results[] = {"0.0", "0.5", "1.0"};
    for (const struct chess_sample *sample = samples; count > 0; count--, sample++) {
        const int sign = sample->position.turn == CHESS_WHITE ? 1 : -1;
        chess_print_fen(out, &sample->position);
        buffer_printf(out, " %u | %d | %s\n", sample->fullmove,
                      sign * max_int(sample->targets.score, -INT16_MAX),
                      results[1 + sign * sample->targets.result]);
    }
}

static enum line_match check_line(struct span line)
{
    struct chess_sample sample;
    if (is_comment(line))
        return LINE_NEUTRAL;
    const bool has_position = !read_fen(take_until(&line, '|'), &sample).why;
    return has_position && memchr(line.at, '|', span_size(line)) ? LINE_DISTINCTIVE : LINE_FOREIGN;
}

static enum probe_score probe(const struct probe_data *data)
{
    return probe_lines(&bullet_text_format, data, check_line);
}

const struct format bullet_text_format = {
    .name = "bullet-text",
    .summary = "bullet's lines of FEN | score | result",
    .extensions = (const char *const[]){".bullet.txt", NULL},
    .family = &chess_family,
    .traits = {.is_text = true},
    .fields = CHESS_FIELD_TARGETS | CHESS_FIELD_STATE | CHESS_FIELD_960,
    .probe = probe,
    .open = chess_text_open,
    .records = &chess_text_record_ops,
    .write = &(const struct write_ops){.encode = encode, .unwritable = CHESS_UNENCODABLE},
    .severities = bullet_severities,
    .priv = &(const struct chess_text){.parse = parse_line},
};
