#include "formats/arrays/layouts/search.h"

#include "base/files.h"
#include "base/text.h"
#include "formats/io/file_types.h"

#define PROBED_BYTES (4 * KIB)

enum {
    MAX_NEIGHBOURS = 8, /* So many files of one name may lie between a sidecar and its sample. */
    MAX_PROBED_FILES = 24,
};

static bool starts_with_stem(const char *name, struct span stem)
{
    return strncmp(name, (const char *)stem.at, span_size(stem)) == 0;
}

/* The sidecars of x.jpg are x.txt and x.jpg.txt. A sorted catalog keeps them close to it. */
struct entry *sample_of_same_name(const struct search *search, size_t index)
{
    const struct span stem = path_without_extension(catalog_at(search->catalog, index)->name);
    const size_t end = min_u64(index + 1 + MAX_NEIGHBOURS, catalog_count(search->catalog));
    for (size_t i = index - min_u64(index, MAX_NEIGHBOURS); i < end; i++) {
        struct entry *other = catalog_at(search->catalog, i);
        if (i != index && search->is_sample[i] && starts_with_stem(other->name, stem) &&
            (!other->name[span_size(stem)] ||
             span_size(path_without_extension(other->name)) == span_size(stem)))
            return other;
    }
    return NULL;
}

/* Labelling tools save an image's annotations under these keys. A download's metadata lacks them.
 */
static bool has_annotation_keys(const char *text)
{
    static const char *const keys[] = {"\"shapes\"", "\"objects\"", "\"bbox",       "\"boxes\"",
                                       "\"label",    "\"class",     "\"annotation", "\"points\""};
    size_t i = 0;
    while (i < COUNT_OF(keys) && !strstr(text, keys[i]))
        i++;
    return i < COUNT_OF(keys);
}

/* True if a text's first line is only numbers, or a class and a box. A caption is neither. */
static bool starts_with_numbers(const char *text)
{
    size_t numbers = 0, words = 0;
    for (text += strspn(text, " \t\r\n"); *text && !strchr("\r\n", *text);
         text += strspn(text, " \t,")) {
        const size_t length = max_u64(strcspn(text, " \t,\r\n"), 1);
        *(strspn(text, "0123456789.-") == length ? &numbers : &words) += 1;
        text += length;
    }
    return numbers > 0 && numbers >= 4 * words;
}

static void find_annotations_among(struct search *search, const struct buffer *sidecars,
                                   bool are_json)
{
    static const struct file_type in_json = {"JSON annotations", .use = USE_DATA,
                                             "an image's annotation, which shardvet does not read"};
    static const struct file_type in_text = {
        "text annotations", .use = USE_DATA,
        "an image's label or boxes, which shardvet does not read"};
    struct buffer text = {0};
    const size_t count = entries_count(sidecars);
    size_t probed = 0, found = 0;
    for (size_t i = 0; i < count; i += step_for(count, MAX_PROBED_FILES)) {
        const char *start = read_start(search, entries_at(sidecars, i), PROBED_BYTES, &text);
        probed += *start != '\0';
        found += are_json ? has_annotation_keys(start) : starts_with_numbers(start);
    }
    for (size_t i = 0; found > (are_json ? 0 : probed / 2) && i < count; i++)
        entries_at(sidecars, i)->left_as = are_json ? &in_json : &in_text;
    search->failed |= sidecars->failed;
    buffer_free(&text);
}

static const struct file_type *type_of_sidecar(const char *name)
{
    static const struct file_type caption = {.kind = "captions", .use = USE_SIDECAR};
    static const struct file_type metadata = {.kind = "metadata", .use = USE_SIDECAR};
    static const struct file_type label = {"labels", .use = USE_DATA,
                                           "a record's label, which shardvet does not read here"};
    const struct span extension = span_of_text((const char *)path_without_extension(name).end);
    if (word_is_one_of(extension, WORDS(".txt", ".caption", ".text", ".tags", ".prompt")))
        return &caption;
    if (word_is_one_of(extension, WORDS(".json", ".xmp", ".yaml", ".yml", ".tfw", ".jgw", ".pgw")))
        return &metadata;
    return word_is_one_of(extension, WORDS(".cls", ".label", ".lbl", ".pts", ".xml", ".ann", ".cat",
                                           ".gt", ".box"))
               ? &label
               : NULL;
}

/* A list with more than a name on each line may hold the only labels, so it is left unread. */
static bool is_name_list(struct search *search, const struct entry *entry)
{
    const struct name_meaning meaning = meaning_of(path_stem(entry->name));
    if (!(text_ends_with(entry->name, ".txt") || text_ends_with(entry->name, ".lst")) ||
        !(meaning.split || name_has_word(path_stem(entry->name), WORDS("trainval"))) ||
        meaning.parts & (NAMES_MASKS | NAMES_TARGETS) || strcasestr(entry->name, "log"))
        return false;
    struct buffer text = {0};
    const bool is_list = search->catalog->has_labels ||
                         !strpbrk(read_start(search, entry, PROBED_BYTES, &text), " \t,");
    buffer_free(&text);
    return is_list;
}

void find_sidecars(struct search *search)
{
    static const struct file_type name_list = {.kind = "lists of names", .use = USE_NAME_LIST};
    struct buffer json_files = {0}, text_files = {0};
    bool has_samples = false;
    for (size_t i = 0; i < catalog_count(search->catalog); i++) {
        const struct entry *entry = catalog_at(search->catalog, i);
        search->is_sample[i] = entry->is_taken;
        has_samples |= entry->is_taken;
    }
    search->catalog->has_samples = has_samples;
    for (size_t i = 0; has_samples && i < catalog_count(search->catalog); i++) {
        struct entry *entry = catalog_at(search->catalog, i);
        if (search->is_sample[i] || entry->kind != ENTRY_FILE || entry->is_unwanted ||
            entry->listed || entry->is_sidecar || entry->parts)
            continue;
        const struct file_type *type = type_of_sidecar(entry->name);
        struct entry *sample = type ? sample_of_same_name(search, i) : NULL;
        if (sample) {
            entry->next_sidecar = sample->next_sidecar;
            entry->is_sidecar = true;
            sample->next_sidecar = entry;
        }
        if (!is_free_file(entry))
            continue;
        entry->left_as = sample ? type : is_name_list(search, entry) ? &name_list : NULL;
        if (sample && (text_ends_with(entry->name, ".json") || text_ends_with(entry->name, ".txt")))
            entries_add(text_ends_with(entry->name, ".json") ? &json_files : &text_files, entry);
    }
    find_annotations_among(search, &json_files, true);
    find_annotations_among(search, &text_files, false);
    buffer_free(&json_files);
    buffer_free(&text_files);
}
