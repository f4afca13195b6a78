/* The layout `table`: a CSV file or a list names the images and gives their labels. This file
 * matches the names with the files, using every row. */
#include "formats/arrays/layouts/search.h"

#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/csv/file_list.h"
#include "formats/arrays/csv/locator.h"
#include "formats/arrays/hub/named_files.h"
#include "formats/codecs/image.h"
#include "formats/io/file_types.h"

enum {
    MAX_TABLES = 256,
    MAX_MATCHES = 64, /* A name that more files have than this says nothing about its folder. */
};

struct tables {
    struct search *search;
    /* The samples, sorted by their paths read backwards, so that equal endings lie together. */
    struct buffer samples;
    char *top;             /* The catalog's resolved path and a slash, or "" for an archive. */
    const char *root;      /* The folder of the catalog that --root names, or NULL. */
    struct buffer matches; /* The entries that the latest name may stand for. */
    char name[PATH_MAX];   /* That name, relative to the catalog if it was longer. */
};

/* Returns 0 if `ending` is the end of `path`. */
static int compare_backwards(struct span path, struct span ending)
{
    while (ending.end > ending.at) {
        if (path.end == path.at)
            return -1;
        if (*--path.end != *--ending.end)
            return *path.end - *ending.end;
    }
    return 0;
}

static int compare_samples(const void *left, const void *right)
{
    const struct span a = path_without_extension((*(const struct entry *const *)left)->name);
    const struct span b = path_without_extension((*(const struct entry *const *)right)->name);
    const int order = compare_backwards(a, b);
    return order ? order : span_size(a) > span_size(b);
}

static void add_matches(struct tables *tables)
{
    const char *name = tables->name;
    const bool has_extension = image_name_class(name) != NOT_AN_IMAGE_NAME;
    const struct span stem = has_extension ? path_without_extension(name) : span_of_text(name);
    /* The slash keeps 1 from matching 11. The file at the top sorts just before the others. */
    char ending[PATH_MAX + 1] = "/";
    memcpy(ending + 1, stem.at, span_size(stem));
    for (size_t slash = 0; slash < 2; slash++) {
        const struct span wanted = span_of(ending + !slash, span_size(stem) + slash);
        size_t low = 0, high = entries_count(&tables->samples);
        while (low < high) {
            const size_t middle = (low + high) / 2;
            const char *other = entries_at(&tables->samples, middle)->name;
            if (compare_backwards(path_without_extension(other), wanted) < 0)
                low = middle + 1;
            else
                high = middle;
        }
        for (size_t i = low; i < min_u64(low + MAX_MATCHES, entries_count(&tables->samples)); i++) {
            const struct entry *entry = entries_at(&tables->samples, i);
            const struct span own = path_without_extension(entry->name);
            if (compare_backwards(own, wanted) != 0 || (!slash && span_size(own) > span_size(stem)))
                break;
            if (!has_extension || strcmp((const char *)own.end, (const char *)stem.end) == 0)
                entries_add(&tables->matches, entry);
        }
    }
}

/* Finds the samples whose paths end in `text`. The text may also start above the catalog. */
static size_t find_matches(struct tables *tables, const char *text)
{
    char *resolved = *text == '/' ? path_resolve_folders(text) : NULL;
    const bool is_valid = join_normalised("", resolved ? resolved : text, false, tables->name);
    free(resolved);
    tables->matches.size = 0;
    if (is_valid && *tables->name && *text != '/')
        add_matches(tables);
    for (const char *top = tables->top; is_valid && *top && !tables->matches.size;
         top += strcspn(top, "/") + 1) {
        if (text_starts_with(tables->name, top) && tables->name[strlen(top)]) {
            memmove(tables->name, tables->name + strlen(top),
                    strlen(tables->name) - strlen(top) + 1);
            add_matches(tables);
            break;
        }
    }
    return entries_count(&tables->matches);
}

static bool is_sample_name(void *context, const char *text)
{
    return find_matches(context, text) > 0;
}

/* Returns the folder, with its slash, from which the latest name leads to a match. */
static struct span base_of(const struct tables *tables, size_t match)
{
    const char *path = entries_at(&tables->matches, match)->name;
    const size_t length =
        image_name_class(tables->name) ? strlen(path) : span_size(path_without_extension(path));
    return span_of(path, length - strlen(tables->name));
}

/* Counts, for each folder, the names that lead to a file from there. If `along_with` is given, it
 * counts only the names that do so from that folder too. */
static json_t *count_bases(struct tables *tables, const struct buffer *names,
                           const char *along_with)
{
    json_t *counts = json_object();
    for (size_t i = 0; counts && i < strings_count(names); i++) {
        const size_t count = find_matches(tables, strings_get(names, i));
        bool applies = !along_with;
        for (size_t j = 0; j < count && !applies; j++)
            applies = span_is(base_of(tables, j), along_with);
        for (size_t j = 0; applies && j < count; j++) {
            const struct span base = base_of(tables, j);
            const char *key = (const char *)base.at;
            const uint64_t seen = count_of(json_object_getn(counts, key, span_size(base)));
            tables->search->failed |= json_object_setn_new_nocheck(counts, key, span_size(base),
                                                                   json_from_count(seen + 1)) != 0;
        }
    }
    tables->search->failed |= !counts;
    return counts;
}

/* Rates how well a folder's name suits a table: train_images suits train.csv. */
static int suitability(const char *base, const struct entry *table)
{
    const struct name_meaning meaning = meaning_of(span_of_text(base));
    const enum split_rank split = meaning_of(path_without_extension(table->name)).split;
    if (span_is(path_folders(table->name), base))
        return 5;
    if (meaning.parts & NAMES_MASKS && !(meaning.parts & NAMES_IMAGES))
        return 0;
    if (!meaning.split || meaning.split == split)
        return meaning.split ? 4 : 3;
    return meaning.split == RANK_TRAINING ? 2 : 1;
}

/* Of the folders that fit many names, returns the one whose name suits the table best. */
static const char *choose_base(const struct tables *tables, json_t *counts,
                               const struct entry *table)
{
    const char *base, *best = NULL;
    json_t *count;
    uint64_t most = 0;
    json_object_foreach (counts, base, count)
        most = max_u64(most, count_of(count));
    json_object_foreach (counts, base, count) {
        if (2 * count_of(count) < most)
            continue;
        const int lead = best ? suitability(base, table) - suitability(best, table) : 1;
        best = lead > 0 || (lead == 0 && count_of(count) > count_at(counts, best)) ? base : best;
    }
    return tables->root ? tables->root : best;
}

static void refuse_second_base(const struct tables *tables, json_t *shared, const char *best,
                               const struct entry *table)
{
    const char *base;
    json_t *count;
    json_object_foreach (shared, base, count) {
        if (!tables->root && strcmp(base, best) != 0 &&
            2 * count_of(count) > count_at(shared, best) &&
            suitability(base, table) == suitability(best, table))
            search_refuse(tables->search,
                          "the names in %.200s fit the files of both %.200s and %.200s; --root "
                          "says which folder is meant",
                          table->name, *best ? best : "./", *base ? base : "./");
    }
}

static int compare_listed(const void *left, const void *right)
{
    return strcmp(((const struct listed_file *)left)->name,
                  ((const struct listed_file *)right)->name);
}

/* Where the images are spread over folders that share no name, as part_1 and part_2 do, each name
 * is sought in all of them. `shared` is then set, and has the folders that share names with `best`.
 */
static struct entry *choose_match(struct tables *tables, const char *text, const char *best,
                                  const json_t *shared)
{
    const size_t count = find_matches(tables, text);
    struct entry *elsewhere = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct span base = base_of(tables, i);
        if (span_is(base, best))
            return entries_at(&tables->matches, i);
        if (shared && !json_object_getn(shared, (const char *)base.at, span_size(base)) &&
            meaning_of(base).split == meaning_of(span_of_text(best)).split)
            elsewhere = entries_at(&tables->matches, i);
    }
    return elsewhere;
}

static void take_files(struct tables *tables, struct entry *table, const struct file_list *list,
                       const char *best, const json_t *shared)
{
    struct search *search = tables->search;
    struct arena *texts = &search->catalog->texts;
    struct buffer files = {0};
    for (size_t i = 0; i < strings_count(&list->names); i++) {
        const char *text = strings_get(&list->names, i);
        struct entry *entry = choose_match(tables, text, best, shared);
        const char *name = entry ? arena_copy(texts, text, strlen(text)) : NULL;
        if (!name)
            continue;
        buffer_append(&files, &(struct listed_file){name, entry}, sizeof(struct listed_file));
        entry->is_taken = entry->is_listed = true;
    }
    struct listed_files listed = {.catalog = search->catalog,
                                  .column = list->column,
                                  .base = arena_copy(texts, best, strlen(best)),
                                  .count = BUFFER_COUNT(&files, struct listed_file)};
    if (listed.count > 0)
        qsort(files.data, listed.count, sizeof(struct listed_file), compare_listed);
    listed.files = move_to_arena(search, &files);
    table->listed = (const void *)arena_copy(texts, &listed, sizeof listed);
    search->catalog->has_labels |= list->has_labels;
}

static void match_rows(struct tables *tables, struct entry *table, const struct file_list *list)
{
    const size_t rows = strings_count(&list->names);
    size_t matched = 0;
    for (size_t i = 0; i < rows; i++)
        matched += find_matches(tables, strings_get(&list->names, i)) > 0;
    /* A column of row numbers matches a few plots by chance. */
    const size_t enough = min_u64(rows, entries_count(&tables->samples));
    if (!list->has_file_names && !tables->root && 2 * matched < enough)
        return;
    json_t *counts = count_bases(tables, &list->names, NULL);
    const char *best = choose_base(tables, counts, table);
    json_t *shared = best ? count_bases(tables, &list->names, best) : NULL;
    if (shared)
        refuse_second_base(tables, shared, best, table);
    const bool is_spread = best && !tables->root && 4 * count_at(counts, best) < 3 * matched;
    take_files(tables, table, list, best ? best : "", is_spread ? shared : NULL);
    json_decref(counts);
    json_decref(shared);
}

static void read_table(struct tables *tables, struct entry *table)
{
    static const struct file_type boxes = {
        "tables of boxes", .use = USE_DATA,
        "a table with boxes or masks inside single cells, which shardvet does not check"};
    static const struct file_type several = {
        "lists of boxes or attributes", .use = USE_DATA,
        "a list with several values for each image, which shardvet does not check"};
    struct search *search = tables->search;
    struct file_list list = {.is_known_file = is_sample_name, .context = tables};
    struct error cause;
    if (!(hub_may_list_files(table->name)
              ? hub_list_files(table, search->gathering, &list, &cause)
              : csv_list_files(table, search->gathering->dataset, &list, &cause)))
        search_refuse(search, "%s: %s", table->name, cause.message);
    else if (list.has_boxes || list.has_several_values)
        table->left_as = list.has_boxes ? &boxes : &several;
    else if (list.names.size > 0)
        match_rows(tables, table, &list);
    strings_free(&list.names);
}

static bool may_be_table(const struct search *search, size_t index)
{
    const struct entry *entry = catalog_at(search->catalog, index);
    return is_free_file(entry) && !search->is_sample[index] && !entry->damage &&
           !is_litter(entry->name) &&
           (csv_may_list_files(entry->name) || hub_may_list_files(entry->name)) &&
           !sample_of_same_name(search, index);
}

/* Returns false if --root names a folder outside the catalog. It may be relative to either. */
static bool locate_root(struct tables *tables)
{
    struct catalog *catalog = tables->search->catalog;
    const char *root = tables->search->options->root;
    char relative[PATH_MAX];
    struct stat status;
    if (!root)
        return true;
    if (!catalog->is_archive && stat(root, &status) == 0) {
        const struct entry *folder = catalog_find_folder(catalog, status.st_dev, status.st_ino);
        if (!folder)
            return false;
        root = folder->name;
    }
    if (!join_normalised("", root, true, relative))
        return false;
    /* A relative folder may lie below the folders that wrap the dataset. */
    const size_t length = strlen(relative);
    for (size_t i = 0; !tables->root && i < entries_count(&tables->samples); i++) {
        const char *name = entries_at(&tables->samples, i)->name;
        for (const char *at = name; at && !tables->root; at = strchr(at, '/')) {
            at += *at == '/';
            if (length == 0 || (text_starts_with(at, relative) && at[length] == '/'))
                tables->root =
                    arena_copy(&catalog->texts, name, (size_t)(at - name) + length + (length > 0));
        }
    }
    return tables->root != NULL;
}

/* A competition's test images have no table, and are read by themselves. */
static void leave_unlisted(struct search *search)
{
    static const struct file_type unlisted = {
        "unlisted images", .use = USE_UNKNOWN,
        "an image that no table lists; give its folder by itself"};
    bool lists_tests = false;
    for (size_t i = 0; i < catalog_count(search->catalog); i++) {
        const struct entry *entry = catalog_at(search->catalog, i);
        lists_tests |= entry->is_listed && split_of_folders(entry->name) == RANK_TEST;
    }
    for (size_t i = 0; i < catalog_count(search->catalog); i++) {
        struct entry *entry = catalog_at(search->catalog, i);
        if (!search->is_sample[i] || (!lists_tests && split_of_folders(entry->name) == RANK_TEST))
            continue;
        search->is_sample[i] = false;
        if (!entry->is_listed && !is_litter(entry->name) && strchr(entry->name, '/'))
            entry->left_as = &unlisted;
    }
}

bool find_tables(struct search *search)
{
    struct catalog *catalog = search->catalog;
    struct tables tables = {.search = search};
    struct buffer found = {0};
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        if (search->is_sample[i] && !is_litter(catalog_at(catalog, i)->name))
            entries_add(&tables.samples, catalog_at(catalog, i));
        else if (entries_count(&found) < MAX_TABLES && may_be_table(search, i))
            entries_add(&found, catalog_at(catalog, i));
    }
    bool is_listed = false;
    if (found.size > 0 && tables.samples.size > 0 && locate_root(&tables)) {
        char *resolved = catalog->is_archive ? NULL : path_resolve(catalog->path);
        tables.top = text_printf("%s%s", resolved ? resolved : "", resolved ? "/" : "");
        free(resolved);
        search->failed |= !tables.top;
        qsort(tables.samples.data, entries_count(&tables.samples), sizeof(void *), compare_samples);
        for (size_t i = 0; i < entries_count(&found) && !search->failed; i++) {
            read_table(&tables, entries_at(&found, i));
            is_listed |= entries_at(&found, i)->listed != NULL;
        }
    }
    if (is_listed)
        leave_unlisted(search);
    search->gathering->layouts |= is_listed ? LAYOUT_BIT(LAYOUT_TABLE) : 0;
    search->failed |= found.failed || tables.samples.failed || tables.matches.failed;
    buffer_free(&found);
    buffer_free(&tables.samples);
    buffer_free(&tables.matches);
    free(tables.top);
    return is_listed;
}
