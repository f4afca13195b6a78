#include "formats/tables/splitter.h"

/* libcsv grows its buffer by this much at a time. */
#define GROWTH (256 * KIB)
/* No UTF-8 text has this byte. */
#define NO_QUOTE 0xff

static void take_cell(void *bytes, size_t size, void *context)
{
    struct splitter *splitter = context;
    if (splitter->row_cells++ >= MOST_COLUMNS)
        return;
    const char *text = bytes;
    while (size > 0 && text[size - 1] == ' ')
        size--;
    while (size > 0 && *text == ' ')
        text++, size--;
    char *const room = buffer_reserve(&splitter->text, 2 * size + 1);
    uint32_t *start = room ? buffer_extend(&splitter->starts, sizeof *start) : NULL;
    if (!start)
        return;
    *start = (uint32_t)splitter->text.size;
    char *out = room;
    for (size_t i = 0; i < size; i++) {
        /* A zero byte would hide the rest of the cell. */
        if (text[i])
            *out++ = text[i];
        else
            out = stpcpy(out, "\\0");
    }
    *out++ = '\0';
    splitter->text.size += (size_t)(out - room);
}

struct text_bytes splitter_decode(struct splitter *splitter, const struct dialect *dialect,
                                  const uint8_t *bytes, const struct row *row)
{
    const struct text_bytes text =
        transcode(&splitter->transcoder, dialect->encoding, (struct text_bytes){bytes, row->size});
    /* Files that were joined keep their marks. */
    const size_t mark = text.size >= 3 && memcmp(text.bytes, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    return (struct text_bytes){text.bytes + mark, text.size - mark};
}

size_t splitter_split(struct splitter *splitter, const struct dialect *dialect,
                      struct text_bytes text, const struct row *row)
{
    struct csv_parser *parser = &splitter->parser;
    if (!splitter->is_started) {
        csv_init(parser, 0);
        csv_set_blk_size(parser, GROWTH);
        splitter->is_started = true;
    }
    csv_set_delim(parser, (unsigned char)dialect->delimiter);
    csv_set_quote(parser, row->has_loose_quote ? NO_QUOTE : CSV_QUOTE);
    splitter->row_cells = 0;
    splitter->text.failed |=
        csv_parse(parser, text.bytes, text.size, take_cell, NULL, splitter) != text.size;
    csv_fini(parser, take_cell, NULL, splitter);
    return splitter->row_cells;
}

bool splitter_is_sound(const struct splitter *splitter, struct error *err)
{
    if (splitter->transcoder.lacks_converter)
        return fail(err, "this system's iconv lacks the file's encoding; save it as UTF-8");
    return !(splitter->text.failed || splitter->starts.failed ||
             splitter->transcoder.text.failed) ||
           fail_memory(err);
}

void splitter_free(struct splitter *splitter)
{
    if (splitter->is_started)
        csv_free(&splitter->parser);
    transcoder_free(&splitter->transcoder);
    buffer_free(&splitter->text);
    buffer_free(&splitter->starts);
}
