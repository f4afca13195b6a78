/* The engine's form: 16 lines of planes, the turn, the policy and the result. */
#include <math.h>

#include "formats/arrays/csv/numerals.h"
#include "formats/common/lines.h"
#include "formats/go/leelazero.h"

#define MAX_LINE (16 * KIB)

enum {
    PLANE_LENGTH = LEELA_POINTS / 4 + 1,
    TURN_LINE = LEELA_PLANES,
    POLICY_LINE,
    RESULT_LINE,
    RECORD_LINES,
    /* More lines than this are not taken for one damaged record. */
    MAX_DAMAGED_LINES = 2 * RECORD_LINES,
    MAX_NUMBER = 40,
    SHORTEST_SAI_PLANE = 13,
    NOT_HEX = 0x10,
};

/* Takes a line without its trailing blanks. A line longer than MAX_LINE comes in parts. */
static bool take_line(struct view view, size_t *used, struct span *line)
{
    const uint8_t *start = view.bytes + *used;
    const size_t reach = min_u64(view.size - *used, MAX_LINE);
    const uint8_t *newline = memchr(start, '\n', reach);
    *line = (struct span){start, newline ? newline : start + reach};
    *used += span_size(*line) + (newline != NULL);
    while (line->end > line->at && is_blank(line->end[-1]))
        line->end--;
    return reach > 0;
}

static inline uint8_t hex_value(uint8_t letter)
{
    const uint8_t digit = letter - '0', past_a = (letter | ' ') - 'a';
    return digit < 10 ? digit : past_a < 6 ? past_a + 10 : NOT_HEX;
}

static bool is_hex(struct span line)
{
    while (line.at < line.end && hex_value(*line.at) != NOT_HEX)
        line.at++;
    return line.at == line.end;
}

static bool has_plane_length(struct span line)
{
    return span_size(line) == PLANE_LENGTH;
}

/* Returns the size of the record that the lines' lengths show to start here, or 0. */
static size_t measure_record(struct view view, size_t start)
{
    size_t used = start;
    struct span line;
    for (int i = 0; i < RECORD_LINES; i++) {
        if (!take_line(view, &used, &line) || !(i < TURN_LINE      ? has_plane_length(line)
                                                : i == POLICY_LINE ? span_size(line) > PLANE_LENGTH
                                                                   : span_size(line) <= MAX_NUMBER))
            return 0;
    }
    const bool is_cut = view.bytes[used - 1] != '\n' && !is_digit(view.bytes[used - 1]);
    return is_cut ? 0 : used - start;
}

/* A damaged record ends at a sound one, or at planes that follow most of a record. */
static struct leela_piece cut_damaged(struct view view)
{
    struct leela_piece piece = {LEELA_RECORD, 0, 0};
    struct span line;
    bool was_plane = false;
    for (size_t used = 0; take_line(view, &used, &line); was_plane = has_plane_length(line)) {
        if (piece.lines >= POLICY_LINE && has_plane_length(line) && !was_plane)
            return piece;
        piece.size = used;
        if (++piece.lines > MAX_DAMAGED_LINES || used > 2 * MAX_LINE)
            return (struct leela_piece){LEELA_GARBAGE, piece.size, piece.lines};
        const size_t next = measure_record(view, used);
        /* With 17 planes in a row, any may be the extra one, so they all form one bad record. */
        if (next && piece.lines == 1 && has_plane_length(line))
            return (struct leela_piece){LEELA_RECORD, used + next, 1 + RECORD_LINES};
        if (next)
            return piece;
    }
    const bool is_whole = piece.lines >= RECORD_LINES && view.bytes[view.size - 1] == '\n';
    piece.kind = is_whole || is_blank(view.bytes[0]) ? LEELA_RECORD : LEELA_TORN;
    return piece;
}

static struct leela_piece cut(struct view view, bool is_in_garbage)
{
    size_t size = measure_record(view, 0);
    struct span line;
    if (size)
        return (struct leela_piece){LEELA_RECORD, size, RECORD_LINES};
    if (!is_in_garbage)
        return cut_damaged(view);
    take_line(view, &size, &line);
    return (struct leela_piece){LEELA_GARBAGE, size, view.bytes[size - 1] == '\n'};
}

static bool read_plane(struct span line, uint8_t *plane)
{
    if (!has_plane_length(line))
        return false;
    uint8_t digits[PLANE_LENGTH - 1], seen = 0;
    for (size_t i = 0; i < sizeof digits; i++) {
        digits[i] = hex_value(line.at[i]);
        seen |= digits[i];
    }
    for (size_t i = 0; i < sizeof digits / 2; i++)
        plane[i] = (uint8_t)(digits[2 * i] << 4 | digits[2 * i + 1]);
    const uint8_t last = line.end[-1] - '0';
    plane[LEELA_PLANE_SIZE - 1] = (uint8_t)(last << 7);
    return !(seen & NOT_HEX) && last <= 1;
}

/* Reads a number as printf writes it, including its words for NaN and infinity. */
static bool read_number(struct span word, double *number)
{
    char text[MAX_NUMBER + 1];
    if (span_size(word) > MAX_NUMBER)
        return false;
    bool is_plain = true;
    for (size_t i = 0; i < span_size(word); i++) {
        const uint8_t letter = word.at[i];
        is_plain &= is_digit(letter) || letter == '.' || letter == '-' || letter == '+' ||
                    (letter | ' ') == 'e';
        text[i] = (char)(letter ? letter : '?');
    }
    text[span_size(word)] = '\0';
    return is_plain ? read_numeral(text, MARK_POINT, number) == NUMERAL_NUMBER
                    : parse_real(text, number) && !isfinite(*number);
}

/* The policy starts as zeros. */
static bool read_policy(struct span line, uint8_t *policy, struct error *why)
{
    size_t count = 0;
    for (; line.at < line.end; count++) {
        while (span_take(&line, "0 0 0 0 "))
            count += 4;
        while (span_take(&line, "0 "))
            count++;
        const struct span word = take_word(&line);
        double number;
        if (!read_number(word, &number))
            return fail(why, "%s in the policy is no number%s", quote_of(word).text,
                        quote_of(word).hint);
        const float share = (float)number;
        if (count < LEELA_MOVES)
            memcpy(policy + count * sizeof share, &share, sizeof share);
        span_take(&line, " ");
    }
    return count == LEELA_MOVES ||
           fail(why, "the policy has %zu numbers, not %d", count, LEELA_MOVES);
}

static bool refuse_line(struct span line, const char *wanted, struct leela_error *error)
{
    return fail(&error->why, "%s is not %s%s", quote_of(line).text, wanted, quote_of(line).hint);
}

static bool read_line(struct span line, struct leela_slot slot, struct leela_error *error)
{
    double result;
    if (span_size(line) == 0)
        return fail(&error->why, "the line is blank, and the trainer counts it as one of 19");
    if (error->line < TURN_LINE)
        return read_plane(line, slot.planes + (size_t)error->line * LEELA_PLANE_SIZE) ||
               refuse_line(line, "a plane, which has 90 hex digits and then 0 or 1", error);
    if (error->line == TURN_LINE) {
        *slot.turn = span_is(line, "1");
        return *slot.turn || span_is(line, "0") ||
               refuse_line(line, "the side to move, 0 or 1, that follows 16 planes", error);
    }
    if (error->line == POLICY_LINE)
        return read_policy(line, slot.policy, &error->why);
    if (error->line > RESULT_LINE)
        return refuse_line(line, "the first plane of a record", error);
    if (!read_number(line, &result))
        return refuse_line(line, "a result", error);
    *slot.result = result == 1 ? 1 : result == -1 ? UINT8_MAX : 0;
    return true;
}

static bool decode(struct span record, struct leela_slot slot, struct leela_error *error)
{
    const struct view view = {record.at, span_size(record), true};
    struct span line = record;
    for (size_t used = 0; used < view.size; error->line++) {
        take_line(view, &used, &line);
        if (!read_line(line, slot, error))
            return false;
    }
    if (error->line-- < RECORD_LINES)
        return fail(&error->why, "the record ends after %u of its %d lines", error->line + 1,
                    RECORD_LINES);
    error->fault = FAULT_RESULT_RANGE;
    return *slot.result || refuse_line(line, "a result, which is 1 or -1", error);
}

const struct leela_form leela_text_form = {
    .name = "text", .has_lines = true, .cut = cut, .decode = decode};

static enum line_match check_line(struct span line)
{
    uint8_t plane[LEELA_PLANE_SIZE];
    double number;
    return read_plane(line, plane)                  ? LINE_DISTINCTIVE
           : read_number(take_word(&line), &number) ? LINE_NEUTRAL
                                                    : LINE_FOREIGN;
}

enum probe_score probe_leela_text(const struct probe_data *data)
{
    /* One line proves nothing, as a column of numbers may hold a long one by chance. */
    const struct view head = {data->head, min_u64(data->size, LEELA_MAX_LOOK), true};
    size_t planes = 0, lines = 0;
    struct span line;
    for (size_t used = 0; lines < MAX_DAMAGED_LINES && take_line(head, &used, &line); lines++)
        planes += has_plane_length(line);
    return planes > 0 && 2 * planes >= lines ? probe_lines(&leelazero_format, data, check_line)
                                             : PROBE_NONE;
}

bool may_be_leela_text(struct view head)
{
    uint8_t plane[LEELA_PLANE_SIZE];
    struct span line;
    for (size_t used = 0; take_line(head, &used, &line);) {
        if (read_plane(line, plane))
            return true;
    }
    return false;
}

/* SAI has planes for any board size, and then the komi and more beside the turn. */
bool starts_sai(struct view head)
{
    struct span line;
    size_t used = 0, planes = 0;
    while (take_line(head, &used, &line) && span_size(line) >= SHORTEST_SAI_PLANE && is_hex(line))
        planes++;
    double komi;
    const bool has_komi = span_size(line) < 2 * (size_t)PLANE_LENGTH &&
                          (span_take(&line, "0 ") || span_take(&line, "1 ")) &&
                          read_number(take_word(&line), &komi);
    return planes >= LEELA_PLANES && has_komi && take_line(head, &used, &line) &&
           span_size(line) > PLANE_LENGTH;
}
