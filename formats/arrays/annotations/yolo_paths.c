/* Follows the paths of a YOLO description to its folders and lists of images. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/annotations/yolo_finder.h"
#include "formats/arrays/csv/locator.h"

#define MAX_IMAGE_LIST GIB

enum {
    MAX_PATHS = 1024, /* The limit for the folders and lists of one split. */
};

static void add_folder(struct yolo_finder *yolo, const char *folder)
{
    const char *start = *folder ? finder_text(yolo->finder, "%s/", folder) : "";
    for (size_t i = catalog_position(yolo->catalog, start); i < catalog_count(yolo->catalog); i++) {
        struct entry *entry = catalog_at(yolo->catalog, i);
        if (!text_starts_with(entry->name, start))
            break;
        if (is_image_entry(entry) && !is_hidden(entry->name + strlen(start)))
            yolo_add_image(yolo, entry, NULL);
    }
}

static bool exists(const struct yolo_finder *yolo, const char *path)
{
    return catalog_find(yolo->catalog, path) || catalog_has_folder(yolo->catalog, path);
}

/* Finds a path that starts from `folder`. If it leads nowhere, its first parts are left out one by
 * one, because it may be from another machine. `is_exact` tells whether a trainer finds it too. */
static bool resolve(const struct yolo_finder *yolo, const char *folder, const char *path,
                    char out[PATH_MAX], bool *is_exact)
{
    char given[PATH_MAX];
    *is_exact = true;
    if (snprintf(given, sizeof given, "%s", path) >= PATH_MAX)
        return false;
    for (char *at = given; (at = strchr(at, '\\')); *is_exact = false)
        *at = '/';
    const bool is_inside = yolo->top && text_starts_with(given, yolo->top);
    const char *rest = given + (is_inside ? strlen(yolo->top) : 0);
    while (*rest == '/' || !join_normalised(is_inside ? "" : folder, rest, true, out) ||
           !exists(yolo, out)) {
        /* Roboflow writes ../ before each path, and CVAT data/. Their loaders drop those. */
        *is_exact &=
            rest == given && (text_starts_with(rest, "../") || text_starts_with(rest, "data/"));
        /* Without its split's folder, a path would lead to another split. */
        const bool names_split = split_of_folder(rest, strcspn(rest, "/")).text[0];
        rest = strchr(rest, '/');
        if (is_inside || names_split || !rest || !*++rest)
            return false;
    }
    return true;
}

/* Appends the path that leads from a folder of the catalog, with its slash, to another path. */
static void print_relative(struct buffer *out, struct span folder, const char *path)
{
    size_t common = 0;
    for (size_t i = 0; i < span_size(folder) && folder.at[i] == (uint8_t)path[i]; i++)
        common = path[i] == '/' ? i + 1 : common;
    for (size_t i = common; i < span_size(folder); i++)
        buffer_print(out, folder.at[i] == '/' ? "../" : "");
    buffer_print(out, path + common);
}

static struct span kept_text(struct finder *finder, struct buffer *text)
{
    const size_t size = text->size;
    const char *kept = move_to_arena(&finder->search, text);
    return kept ? span_of(kept, size) : span_of_text("");
}

/* `clean` rewrites a line that would lead to the old images, or to none. */
static void add_list(struct yolo_finder *yolo, struct entry *list)
{
    struct finder *finder = yolo->finder;
    const char *own =
        finder_text(finder, "%.*s", (int)span_size(path_folders(list->name)), list->name);
    struct span text = finder_read(finder, list, MAX_IMAGE_LIST), content;
    struct buffer parts = {0};
    size_t guessed = 0;
    char path[PATH_MAX];
    skip_byte_order_mark(&text);
    for (size_t number = 1; span_size(text) > 0 && !finder->search.failed; number++) {
        struct span line = take_text_line(&text, &content);
        if (span_size(content) == 0)
            continue;
        const char *name =
            finder_text(finder, "%.*s", (int)min_u64(span_size(content), PATH_MAX), content.at);
        bool is_exact;
        const bool is_found =
            resolve(yolo, text_starts_with(name, "./") ? own : yolo->root, name, path, &is_exact) ||
            resolve(yolo, own, name, path, &is_exact);
        struct entry *image = is_found ? catalog_find(yolo->catalog, path) : NULL;
        if (!image || !is_image_entry(image)) {
            finder_add_image(finder, (struct annotated_image){
                                         .name = name,
                                         .fault = FAULT_MISSING_PART,
                                         .message = finder_text(
                                             finder, "%.200s, line %zu: there is no such image",
                                             list->name, number)});
            continue;
        }
        guessed += !is_exact;
        if (finder->search.gathering->dataset->is_cleaned && (!is_exact || *name == '/')) {
            struct buffer relative = {0};
            buffer_print(&relative, "./");
            print_relative(&relative, span_of_text(own), image->name);
            buffer_print(&relative, "\n");
            line = kept_text(finder, &relative);
        }
        yolo_add_image(yolo, image, add_record_line(finder, &parts, line));
    }
    if (guessed > 0)
        add_whole_finding(&finder->set_notices, RULE_ANNOTATION_FLAW,
                          "%s of its paths do not lead into the dataset as they are written, so "
                          "the images were found by how the paths end",
                          grouped(guessed).text);
    list->left_as = &description_file_type;
    finder_set_parts(finder, list, &parts);
}

/* The place of a description that lies outside the catalog of its images is that catalog's top. */
static struct span config_folder(const struct yolo_finder *yolo)
{
    return yolo->catalog == yolo->finder->search.catalog ? path_folders(yolo->config.entry->name)
                                                         : span_of_text("");
}

struct replacement {
    struct span old, new;
};

/* Makes `clean` write a path of the catalog in place of one in the description. */
static void replace_path(struct yolo_finder *yolo, struct span stored, const char *path)
{
    struct buffer relative = {0}, text = {0};
    if (path)
        print_relative(&relative, config_folder(yolo), path);
    if (path && yolo->config.is_darknet)
        buffer_print(&text, buffer_text(&relative));
    else if (path)
        print_yaml_text(&text, relative.size ? buffer_text(&relative) : ".");
    text.failed |= relative.failed;
    buffer_free(&relative);
    buffer_append(&yolo->replacements,
                  &(struct replacement){stored, kept_text(yolo->finder, &text)},
                  sizeof(struct replacement));
}

static int compare_replacements(const void *left, const void *right)
{
    const struct replacement *a = left, *b = right;
    return (a->old.at > b->old.at) - (a->old.at < b->old.at);
}

void yolo_set_config_parts(struct yolo_finder *yolo)
{
    struct replacement *all = BUFFER_ITEMS(&yolo->replacements, struct replacement);
    const size_t count = BUFFER_COUNT(&yolo->replacements, struct replacement);
    struct buffer parts = {.failed = yolo->replacements.failed};
    struct span rest = yolo->config.text;
    if (count > 0)
        qsort(all, count, sizeof *all, compare_replacements);
    for (size_t i = 0; i < count; i++) {
        add_file_part(&parts, (struct span){rest.at, all[i].old.at}, NULL);
        add_file_part(&parts, all[i].new, NULL);
        rest.at = all[i].old.end;
    }
    add_file_part(&parts, rest, NULL);
    finder_set_parts(yolo->finder, yolo->config.entry, &parts);
}

static void add_split(struct yolo_finder *yolo, size_t split, const struct yolo_path *given)
{
    struct finder *finder = yolo->finder;
    const char *title = finder_title(finder, yolo->config.entry), *key = yolo_split_keys[split];
    char path[PATH_MAX];
    bool is_exact;
    if (!resolve(yolo, yolo->root, given->text, path, &is_exact)) {
        if (split_rank(key) != RANK_TEST)
            add_whole_finding(
                &yolo->config.notices, RULE_ANNOTATION_FLAW,
                "%s: `%s` is %.200s, which is not in the dataset's folder and was not checked",
                title, key, given->text);
        return;
    }
    if (!is_exact)
        add_whole_finding(
            &yolo->config.notices, RULE_ANNOTATION_FLAW,
            "%s: `%s` is %.200s, which does not lead into the dataset, so %.200s was read", title,
            key, given->text, path);
    if (!is_exact || *given->text == '/' || !span_is(config_folder(yolo), yolo->root))
        replace_path(yolo, given->stored, path);
    struct entry *entry = catalog_find(yolo->catalog, path);
    if (entry && entry->kind == ENTRY_FILE)
        add_list(yolo, entry);
    else
        add_folder(yolo, path);
    if (finder->set_images.size == 0 && split_rank(key) != RANK_TEST)
        add_whole_finding(&yolo->config.notices, RULE_ANNOTATION_FLAW,
                          "%s: `%s` is %.200s, which has no images", title, key, given->text);
    yolo_end_set(yolo, finder_text(finder, "%s", path), key, true);
}

void yolo_use_catalog(struct yolo_finder *yolo, struct catalog *catalog)
{
    char *path = catalog && !catalog->is_archive ? path_resolve(catalog->path) : NULL;
    yolo->catalog = catalog ? catalog : yolo->catalog;
    yolo->top = path ? finder_text(yolo->finder, "%s/", path) : NULL;
    free(path);
}

/* Ultralytics seeks a relative `path` in the working folder, and never beside the description. */
static void find_root(struct yolo_finder *yolo)
{
    struct finder *finder = yolo->finder;
    const char *given = yolo->config.root.text;
    const struct span folder = path_folders(yolo->config.entry->name);
    const char *own = yolo->root = finder_text(finder, "%.*s", (int)span_size(folder), folder.at);
    const bool is_plain = !given || is_one_of(given, WORDS(".", "./"));
    struct stat status;
    const char *beside =
        is_plain ? NULL
                 : finder_folder_on_disk(
                       finder, finder_text(finder, "%s%s", *given == '/' ? "" : own, given));
    const char *on_disk = !is_plain && !yolo->catalog->is_archive && stat(given, &status) == 0 &&
                                  S_ISDIR(status.st_mode)
                              ? given
                              : beside;
    const struct entry *inside =
        on_disk && stat(on_disk, &status) == 0
            ? catalog_find_folder(yolo->catalog, status.st_dev, status.st_ino)
            : NULL;
    if (finder->search.gathering->is_one_file) {
        yolo_use_catalog(
            yolo, finder_list_folder(finder, on_disk ? on_disk : finder->search.catalog->path, ""));
        yolo->root = "";
    } else if (inside) {
        yolo->root = finder_text(finder, "%s%s", inside->name, *inside->name ? "/" : "");
    }
    if (!is_plain && !(finder->search.gathering->is_one_file ? on_disk != NULL : inside != NULL))
        add_whole_finding(&yolo->config.notices, RULE_ANNOTATION_FLAW,
                          "%s: `path` is %.200s, which %s, so the folder of this file was read",
                          finder_title(finder, yolo->config.entry), given,
                          on_disk ? "is another folder" : "does not exist");
    /* Without `path`, a copy of the description is about the folder that it lies in. */
    if (!is_plain)
        replace_path(yolo, yolo->config.root.stored, NULL);
}

void yolo_read_class_file(struct yolo_finder *yolo, struct entry *entry)
{
    struct finder *finder = yolo->finder;
    struct class_list *classes = &yolo->config.classes;
    const struct span text = finder_read(finder, entry, MAX_LABEL_FILE);
    struct buffer names = {0};
    struct error cause;
    if (!read_class_names(text.at, span_size(text), &finder->search.options->encoding, &names,
                          &cause))
        add_whole_finding(&yolo->config.notices, RULE_ANNOTATION_INVALID, "%s: %s",
                          finder_title(finder, entry), cause.message);
    else if (strings_count(&names) > MAX_CLASSES ||
             (classes->count && classes->count != strings_count(&names)))
        add_whole_finding(&yolo->config.notices, RULE_ANNOTATION_INVALID,
                          "%s names %zu classes, and there must be %s%zu",
                          finder_title(finder, entry), strings_count(&names),
                          classes->count ? "" : "at most ",
                          classes->count ? classes->count : MAX_CLASSES);
    else
        *classes = finder_classes(finder, &names, NULL);
    strings_free(&names);
}

void yolo_add_described_sets(struct yolo_finder *yolo)
{
    char path[PATH_MAX];
    bool is_exact;
    find_root(yolo);
    struct entry *names =
        yolo->config.names_file &&
                resolve(yolo, yolo->root, yolo->config.names_file, path, &is_exact)
            ? find_file_in(yolo->catalog, span_of_text(""), path)
            : NULL;
    if (names) {
        yolo_read_class_file(yolo, names);
        names->left_as = &description_file_type;
    }
    for (size_t split = 0; split < YOLO_SPLITS; split++) {
        const struct buffer *paths = &yolo->config.splits[split];
        if (BUFFER_COUNT(paths, struct yolo_path) > MAX_PATHS)
            search_refuse(&yolo->finder->search,
                          "%s has more than the limit of %d paths for one split",
                          yolo->config.entry->name, MAX_PATHS);
        for (size_t i = 0;
             i < BUFFER_COUNT(paths, struct yolo_path) && !yolo->finder->search.failed; i++)
            add_split(yolo, split, &BUFFER_ITEMS(paths, struct yolo_path)[i]);
    }
}
