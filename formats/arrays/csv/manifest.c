#include "formats/arrays/csv/columns.h"

#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/words.h"
#include "formats/arrays/schema/role_names.h"

enum {
    MAX_SOUGHT_FILES = 32,
    MAX_SOUGHT_COLUMNS = 8,
};

bool is_path_name(const char *name)
{
    return is_one_of_any_case(name, WORDS("image", "img", "file", "path", "fname", "filename",
                                          "filepath", "imageid", "imagename")) ||
           ((strncasecmp(name, "image", 5) == 0 || strncasecmp(name, "img", 3) == 0 ||
             strncasecmp(name, "file", 4) == 0) &&
            strpbrk(name, "_ ") &&
            is_one_of_any_case(strpbrk(name, "_ ") + 1, WORDS("id", "name", "path", "file")));
}

bool preview_lists_images(const struct csv_preview *preview)
{
    for (size_t column = 0; column < preview->width; column++) {
        const enum content content = column_content(preview, column, 0);
        if ((content == CONTENT_FILE && !strstr(preview_cell(preview, 0, column), "://")) ||
            (content == CONTENT_TEXT && preview->width <= 2 &&
             is_path_name(column_name(preview, column))))
            return true;
    }
    return false;
}

/* Rates how likely a column is to list files, from 0 (it does not) to 3. */
static int rate_column(const struct columns *columns, const struct csv_preview *preview,
                       size_t column)
{
    const char *name = name_of(columns, column);
    if (columns->named_data != NO_COLUMN)
        return column == columns->named_data ? 3 : 0;
    if (column == columns->of_part[PART_LABEL] || content_in(columns, column) == CONTENT_LIST ||
        preview_count(preview) == 0 || strstr(preview_cell(preview, 0, column), "://"))
        return 0;
    if (content_in(columns, column) == CONTENT_FILE)
        return strcasestr(name, "mask") ? 2 : 3;
    if (is_path_name(name))
        return 2;
    return !is_saved_index(columns, column) && label_hint(name) == NOT_A_LABEL &&
           ((column == 0 && columns->width <= 2) ||
            is_one_of_any_case(name, WORDS("id", "id_code", "name")));
}

static bool finds_any(struct base_folder *base, const struct csv_preview *preview, size_t column)
{
    const size_t step = preview_count(preview) / MAX_SOUGHT_FILES + 1;
    for (size_t row = 0; row < preview_count(preview); row += step) {
        if (base_folder_has_image(base, preview_cell(preview, row, column)))
            return true;
    }
    return false;
}

/* True if the table has little but paths and labels. Missing files are then a finding. */
static bool is_only_a_list(const struct columns *columns, size_t path)
{
    size_t others = 0;
    for (size_t column = 0; column < columns->width; column++)
        others += column != path && column != columns->of_part[PART_SPLIT] &&
                  column != columns->of_part[PART_ID] && !is_saved_index(columns, column) &&
                  !is_one_of_any_case(name_of(columns, column), WORDS("id"));
    return content_in(columns, path) == CONTENT_FILE && others <= 1;
}

bool find_path_column(struct columns *columns, const struct csv_preview *preview,
                      const struct opening *opening, struct error *err)
{
    const char *root = opening->dataset->options->root;
    struct stat status;
    if (opening->listed && opening->listed->column < columns->width) {
        columns->of_part[PART_PATH] = opening->listed->column;
        base_folder_of_listed(opening->listed, &columns->base_folder);
        return true;
    }
    if (root && !opening->archive && (stat(root, &status) != 0 || !S_ISDIR(status.st_mode)))
        return fail(err, "--root %s: there is no such folder", root);
    size_t first_rated = 0;
    while (first_rated < columns->width && !rate_column(columns, preview, first_rated))
        first_rated++;
    if (first_rated == columns->width)
        return true;
    struct base_folder bases[MAX_BASE_FOLDERS];
    const size_t base_count = list_base_folders(opening, bases);
    size_t likeliest = NO_COLUMN;
    size_t sought = 0;
    for (int rating = 3; rating > 0; rating--) {
        for (size_t column = 0; column < columns->width && sought < MAX_SOUGHT_COLUMNS; column++) {
            if (rate_column(columns, preview, column) != rating)
                continue;
            const bool is_meant =
                root ? rating > 1 || columns->width <= 2 : is_only_a_list(columns, column);
            likeliest = sought++ == 0 && is_meant ? column : likeliest;
            for (size_t i = 0; i < base_count; i++) {
                if (finds_any(&bases[i], preview, column)) {
                    columns->of_part[PART_PATH] = column;
                    columns->base_folder = bases[i];
                    return true;
                }
            }
        }
    }
    columns->of_part[PART_PATH] = likeliest;
    columns->base_folder = bases[base_count - 1];
    return true;
}

bool is_box_name(const char *name)
{
    return is_one_of_any_case(name,
                              WORDS("xmin", "x_min", "x1", "bbox", "bbox_x", "boxes", "x_center",
                                    "encodedpixels", "rle", "rle_mask", "predictionstring"));
}

bool expects_one_label(const struct columns *columns)
{
    for (size_t column = 0; column < columns->width; column++) {
        if (is_box_name(name_of(columns, column)) ||
            is_one_of_any_case(name_of(columns, column), WORDS("x")))
            return false;
    }
    return has_part(columns, PART_PATH) && !columns->schema.boxes.kind &&
           schema_find_role(&columns->schema, ROLE_LABEL) != NO_FIELD;
}

static bool labels_are_equal(const char *a, const char *b, enum decimal_mark mark)
{
    double first;
    double second;
    read_numeral(a, mark, &first);
    read_numeral(b, mark, &second);
    return first == second || strcmp(a, b) == 0;
}

bool check_label_conflict(json_t *labels, const struct columns *columns,
                          const struct splitter *cells, uint64_t line, struct arena *arena,
                          const char **conflict)
{
    const char *label = splitter_cell(cells, columns->of_part[PART_LABEL]);
    char path[PATH_MAX];
    double number;
    const enum numeral numeral = read_numeral(label, columns->dialect.mark, &number);
    const bool is_numbered = content_in(columns, columns->of_part[PART_LABEL]) == CONTENT_NUMBER;
    /* A row without a proper label has its own finding, and contradicts nothing. */
    if (!*label || (is_numbered && numeral != NUMERAL_NUMBER) ||
        !join_normalised("", splitter_cell(cells, columns->of_part[PART_PATH]), true, path) ||
        !*path)
        return true;

    /* Each value in `labels` is the line number, a space and the label. */
    const char *known = json_string_value(json_object_get(labels, path));
    struct buffer text = {0};
    bool has_memory = true;
    if (!known) {
        buffer_printf(&text, "%" PRIu64 " %s", line, label);
        has_memory =
            json_object_set_new_nocheck(labels, path, json_string_nocheck(buffer_text(&text))) == 0;
    } else if (!labels_are_equal(label, strchr(known, ' ') + 1, columns->dialect.mark)) {
        buffer_printf(&text, "its label is \"%.100s\" here, and \"%.100s\" on line %.*s", label,
                      strchr(known, ' ') + 1, (int)strcspn(known, " "), known);
        *conflict = arena_copy(arena, text.data, text.size);
    }
    has_memory &= !text.failed && !arena->failed;
    buffer_free(&text);
    return has_memory;
}
