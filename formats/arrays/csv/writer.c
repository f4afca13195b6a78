#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "formats/arrays/csv/csv.h"

struct csv_writer {
    struct writer base;
    struct sink *sink;
    bool is_begun;
    bool is_in_line;                        /* The output so far does not end with a line end. */
    bool is_ascii;                          /* The first rows of all inputs so far are ASCII. */
    char encoding_name[ENCODING_NAME_SIZE]; /* Set once `is_ascii` is false. */

    /* The dialect of the first input. */
    struct dialect dialect;
    size_t padded_width;
    struct buffer names, folder;
};

void pack_csv_rows(const struct table *table, const struct selection *selection, struct buffer *out)
{
    const struct claimed_row *rows = table->priv;
    for (size_t i = selection->first; i < selection->end; i++) {
        if (selection_keeps(selection, i))
            buffer_append(out, record_at(&selection->records, i), rows[i].row.whole_size);
    }
}

static const char *folder_of(const struct columns *columns)
{
    return has_part(columns, PART_PATH) ? columns->base_folder.folder : "";
}

/* Text of no named encoding is UTF-8, unless its first rows show that it is not. */
static const char *encoding_name(const struct columns *columns)
{
    if (encoding_is_named(&columns->dialect.encoding))
        return columns->dialect.encoding.name;
    return columns->non_utf8_line ? "" : "UTF-8";
}

/* ASCII text agrees with every encoding whose units are bytes. */
static bool encodings_agree(const struct csv_writer *writer, const struct columns *columns)
{
    return unit_size(&writer->dialect.encoding) == unit_size(&columns->dialect.encoding) &&
           (writer->is_ascii || columns->is_ascii ||
            strcasecmp(writer->encoding_name, encoding_name(columns)) == 0) &&
           (unit_size(&writer->dialect.encoding) == 1 ||
            writer->dialect.encoding.is_big_endian == columns->dialect.encoding.is_big_endian);
}

/* Returns the property that keeps this table from being appended to the first, or NULL. */
static const char *find_difference(struct csv_writer *writer, const struct columns *columns)
{
    const struct dialect *own = &writer->dialect;
    const struct dialect *other = &columns->dialect;
    if (!encodings_agree(writer, columns))
        return "encoding";
    if (own->delimiter != other->delimiter)
        return "delimiter";
    if (mark_is_known(own->mark) && mark_is_known(other->mark) && own->mark != other->mark)
        return "decimal mark";
    if (strcmp(buffer_text(&writer->folder), folder_of(columns)) != 0)
        return "images' folder";
    bool is_same = strings_count(&writer->names) == columns->width &&
                   writer->padded_width == columns->padded_width;
    for (size_t i = 0; is_same && i < columns->width; i++)
        is_same = strcmp(strings_get(&writer->names, i), name_of(columns, i)) == 0;
    return is_same ? NULL : "columns";
}

static bool put(struct csv_writer *writer, const struct buffer *text, struct error *err)
{
    const struct text_encoding *encoding = &writer->dialect.encoding;
    if (text->size < unit_size(encoding))
        return true;
    struct buffer line_end = {0};
    print_encoded(&line_end, encoding, writer->is_in_line ? "\n" : "");
    const unsigned last = unit_at(encoding, text->data + text->size - unit_size(encoding));
    writer->is_in_line = last != '\n' && last != '\r';
    const bool written = (!line_end.failed || fail_memory(err)) &&
                         writer->sink->write(writer->sink, line_end.data, line_end.size, err) &&
                         writer->sink->write(writer->sink, text->data, text->size, err);
    buffer_free(&line_end);
    return written;
}

static bool begin(struct csv_writer *writer, const struct reader *reader, const char *name,
                  struct error *err)
{
    const struct columns *columns = csv_reader_columns(reader);
    writer->is_begun = writer->is_ascii = true;
    writer->dialect = columns->dialect;
    writer->padded_width = columns->padded_width;
    buffer_print(&writer->folder, folder_of(columns));
    for (size_t i = 0; i < columns->width; i++)
        strings_add(&writer->names, name_of(columns, i));
    const bool begun = (!(writer->names.failed || writer->folder.failed) || fail_memory(err)) &&
                       writer->sink->begin(writer->sink, name, true, err) &&
                       put(writer, &reader->preamble, err);
    /* A byte-order mark alone needs no line end. */
    writer->is_in_line &= columns->has_header;
    return begun;
}

/* A folder gets the images of the kept rows too. */
static bool keep_listed_files(struct sink *sink, const struct columns *columns,
                              const struct buffer *rows, struct error *err)
{
    const struct listed_files *listed = columns->base_folder.listed;
    struct splitter cells = {0};
    struct row row;
    for (size_t at = 0; listed && sink->is_folder && at < rows->size; at += row.whole_size) {
        cut_row(&columns->dialect, span_of(rows->data + at, rows->size - at), true, &row);
        splitter_read(&cells, &columns->dialect, rows->data + at, &row);
        const struct entry *entry = find_listed_file(listed, splitter_cell(&cells, listed->column));
        if (entry)
            buffer_append(&sink->kept_files,
                          &(struct kept_file){listed->catalog, entry, "", false, NULL},
                          sizeof(struct kept_file));
    }
    const bool is_sound = splitter_is_sound(&cells, err);
    splitter_free(&cells);
    return is_sound;
}

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    struct csv_writer *writer = (struct csv_writer *)base;
    if (!writer->is_begun && !begin(writer, reader, name, err))
        return false;
    const struct columns *columns = csv_reader_columns(reader);
    const char *difference = find_difference(writer, columns);
    if (difference)
        return fail(err,
                    "%s differs from the tables before it in its %s, so one file cannot hold "
                    "them; clean to a folder, or use convert",
                    name, difference);
    if (writer->is_ascii && !columns->is_ascii) {
        writer->is_ascii = false;
        snprintf(writer->encoding_name, sizeof writer->encoding_name, "%s", encoding_name(columns));
    }
    if (!mark_is_known(writer->dialect.mark))
        writer->dialect.mark = columns->dialect.mark;
    return put(writer, packed, err) && keep_listed_files(writer->sink, columns, packed, err);
}

static void close_writer(struct writer *base)
{
    struct csv_writer *writer = (struct csv_writer *)base;
    strings_free(&writer->names);
    buffer_free(&writer->folder);
    free(writer);
}

struct writer *csv_writer_open(struct sink *sink)
{
    struct csv_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct csv_writer){{.add = add, .close = close_writer}, .sink = sink};
    return writer ? &writer->base : NULL;
}
