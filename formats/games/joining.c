/* Joins games of text into one file, and keeps the text between games that were neighbours. */
#include "formats/games/text.h"

#define MIN_DIRECT_WRITE (16 * KIB) /* Smaller pieces are gathered into one write. */

/* The header that comes before each piece's text. */
struct piece {
    uint64_t offset; /* Where the text was in its input, or NO_OFFSET. */
    uint64_t size;
    uint64_t last_game; /* Where the last of its games starts in it. */
};

struct text_writer {
    struct writer base;
    struct sink *sink;
    bool separates;
    bool is_begun, has_games;
    bool is_edited;    /* The output is not just a copy of the start of one input. */
    bool is_line_open; /* The last game does not end with a newline. */
    const char *newline;
    const struct reader *reader; /* The reader of the last game. */
    uint64_t end;                /* Where the last game ended in its input. */
    struct buffer tail;          /* The separators that followed it. */
    struct buffer text;
};

size_t begin_new_text(struct buffer *out)
{
    buffer_extend(out, sizeof(struct piece));
    return out->size;
}

void end_new_text(struct buffer *out, size_t begun)
{
    const struct piece piece = {.offset = NO_OFFSET, .size = out->size - begun};
    if (!out->failed)
        memcpy(out->data + begun - sizeof piece, &piece, sizeof piece);
}

bool take_text_piece(struct span *packed, struct span *text, bool *is_new)
{
    struct piece piece;
    if (packed->at == packed->end)
        return false;
    memcpy(&piece, packed->at, sizeof piece);
    *text = span_of(packed->at + sizeof piece, piece.size);
    *is_new = piece.offset == NO_OFFSET;
    packed->at = text->end;
    return true;
}

/* Removes a byte-order mark and any separators from the start of a game. */
static struct span without_lead(struct span game, bool separates)
{
    struct lines lines = {.view = {game.at, span_size(game), true}};
    struct line line = {0};
    while (next_line(&lines, &line) && separates && span_is(line.text, "/"))
        continue;
    game.at += line.offset;
    skip_byte_order_mark(&game);
    return game;
}

/* Removes the separators after a game, which only a file's last game has. */
static struct span without_tail(struct span game, bool separates)
{
    for (const uint8_t *at = game.end; separates && at > game.at; at--) {
        if (is_blank(at[-1]))
            continue;
        const uint8_t *newline = memrchr(game.at, '\n', (size_t)(at - game.at));
        if (!newline || !span_is(span_trim((struct span){newline, at}), "/"))
            break;
        game.end = at = newline + 1;
    }
    return game;
}

/* True if the piece is the last in `out`, and join() would put the game straight after it. */
static bool can_extend(struct piece piece, size_t start, const struct game *game,
                       const struct buffer *out)
{
    const struct span last = {out->data + start + piece.last_game, out->data + out->size};
    return start + piece.size == out->size && piece.offset + piece.size == game->offset &&
           last.end[-1] == '\n' && without_tail(last, true).end == last.end;
}

void pack_stored_text(const struct game *game, size_t *last_piece, struct buffer *out)
{
    struct piece piece = {0};
    const bool has_piece = *last_piece != SIZE_MAX && !out->failed;
    if (has_piece)
        memcpy(&piece, out->data + *last_piece, sizeof piece);
    if (!has_piece || !can_extend(piece, *last_piece + sizeof piece, game, out)) {
        piece = (struct piece){.offset = game->offset};
        *last_piece = out->size;
        buffer_extend(out, sizeof piece);
    }
    piece.last_game = piece.size;
    piece.size += game->size;
    buffer_append(out, game->bytes, game->size);
    if (!out->failed)
        memcpy(out->data + *last_piece, &piece, sizeof piece);
}

static const char *newline_of(struct span game)
{
    const uint8_t *newline = memchr(game.at, '\n', span_size(game));
    return newline && newline > game.at && newline[-1] == '\r' ? "\r\n" : "\n";
}

void copy_text(const struct game *game, bool separates, struct buffer *out)
{
    const struct span stored = {game->bytes, game->bytes + game->size};
    const struct span text = without_tail(without_lead(stored, separates), separates);
    buffer_append(out, text.at, span_size(text));
    if (text.end[-1] != '\n')
        buffer_print(out, newline_of(text));
    if (separates)
        buffer_printf(out, "/%s", newline_of(text));
}

/* Adds to `text` what must come before the piece, and returns the part of the piece to write. */
static struct span join(struct text_writer *writer, const struct reader *reader, struct piece piece,
                        struct span game)
{
    const uint8_t *last_game = game.at + piece.last_game;
    const bool follows = piece.offset == writer->end && !writer->is_line_open &&
                         (!writer->has_games || (reader == writer->reader && !writer->tail.size));
    if (!follows) {
        game = without_lead(game, writer->separates);
        if (writer->is_line_open)
            buffer_print(&writer->text, writer->newline);
        if (writer->has_games && writer->separates)
            buffer_printf(&writer->text, "/%s", writer->newline);
    }
    const struct span body = without_tail(
        (struct span){piece.last_game ? last_game : game.at, game.end}, writer->separates);
    writer->tail.size = 0;
    buffer_append(&writer->tail, body.end, (size_t)(game.end - body.end));
    writer->has_games = true;
    writer->is_edited |= !follows;
    writer->is_line_open = body.end[-1] != '\n';
    writer->newline = newline_of(body);
    writer->reader = reader;
    writer->end = piece.offset == NO_OFFSET ? NO_OFFSET - 1 : piece.offset + piece.size;
    return (struct span){game.at, body.end};
}

static bool write_text(struct text_writer *writer, struct error *err)
{
    if (writer->text.failed || writer->tail.failed)
        return fail_memory(err);
    const size_t size = writer->text.size;
    writer->text.size = 0;
    return writer->sink->write(writer->sink, writer->text.data, size, err);
}

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    struct text_writer *writer = (struct text_writer *)base;
    struct sink *sink = writer->sink;
    if (!writer->is_begun && !sink->begin(sink, name, true, err))
        return false;
    writer->is_begun = true;
    struct piece piece;
    for (size_t at = 0; at < packed->size; at += sizeof piece + piece.size) {
        memcpy(&piece, packed->data + at, sizeof piece);
        const uint8_t *text = packed->data + at + sizeof piece;
        const struct span body = join(writer, reader, piece, span_of(text, piece.size));
        if (span_size(body) < MIN_DIRECT_WRITE)
            buffer_append(&writer->text, body.at, span_size(body));
        else if (!write_text(writer, err) || !sink->write(sink, body.at, span_size(body), err))
            return false;
    }
    return write_text(writer, err);
}

static bool finish(struct writer *base, struct error *err)
{
    const struct text_writer *writer = (struct text_writer *)base;
    return writer->is_edited ||
           writer->sink->write(writer->sink, writer->tail.data, writer->tail.size, err);
}

static void close_writer(struct writer *base)
{
    struct text_writer *writer = (struct text_writer *)base;
    buffer_free(&writer->tail);
    buffer_free(&writer->text);
    free(writer);
}

static struct writer *open_writer(struct sink *sink, bool separates)
{
    struct text_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct text_writer){
            .base = {add, finish, close_writer}, .sink = sink, .separates = separates};
    return writer ? &writer->base : NULL;
}

struct writer *open_text_writer(struct sink *sink)
{
    return open_writer(sink, false);
}

struct writer *open_separating_writer(struct sink *sink)
{
    return open_writer(sink, true);
}
