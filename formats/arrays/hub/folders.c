#include "formats/arrays/hub/folders.h"

#include <inttypes.h>

#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/arrays/hub/saved_datasets.h"
#include "formats/common/dataset.h"
#include "formats/io/file_types.h"
#include "formats/io/name_words.h"
#include "formats/io/notices.h"

enum {
    MAX_DIGITS = 9,
};

static bool is_shard_name(const char *path)
{
    return text_ends_with(path, ".parquet") || text_ends_with(path, ".arrow");
}

bool read_shard_number(const char *path, struct shard_number *shard)
{
    const char *name = path_last_part(path), *of = strstr(name, "-of-"), *start = of;
    while (start && start > name && is_digit(start[-1]))
        start--;
    const size_t digits = of ? strspn(of + strlen("-of-"), "0123456789") : 0;
    if (start == of || digits == 0 || digits > MAX_DIGITS || of - start > MAX_DIGITS ||
        !is_shard_name(path))
        return false;
    *shard = (struct shard_number){.series = span_of(path, (size_t)(start - path)),
                                   .number = strtoull(start, NULL, 10),
                                   .total = strtoull(of + strlen("-of-"), NULL, 10),
                                   .digits = (int)(of - start),
                                   .rest = of + strlen("-of-") + digits};
    return true;
}

/* The shards of a series lie side by side in the sorted catalog. Returns the index after them. */
static size_t check_series(struct gathering *gathering, size_t index, struct shard_number first)
{
    const struct catalog *catalog = gathering->catalog;
    const char *name = catalog_at(catalog, index)->name, *of_other_upload = NULL;
    struct shard_number shard;
    uint64_t count = 0, previous = 0, missing = UINT64_MAX;
    for (; index < catalog_count(catalog) &&
           strncmp(catalog_at(catalog, index)->name, name, span_size(first.series)) == 0;
         index++) {
        const struct entry *entry = catalog_at(catalog, index);
        if (entry->left_as || !read_shard_number(entry->name, &shard) ||
            !spans_are_equal(shard.series, first.series))
            continue;
        if (shard.total != first.total || (count > 0 && shard.number == previous)) {
            of_other_upload = entry->is_unwanted ? of_other_upload : entry->name;
            continue;
        }
        missing = shard.number != count && missing == UINT64_MAX ? count : missing;
        previous = shard.number;
        count++;
    }
    if (of_other_upload)
        add_whole_finding(gathering->notices, RULE_SHARD_STRAY,
                          "%.200s and %.200s are from different uploads, and loaders read both",
                          name, of_other_upload);
    else if (count < first.total)
        add_whole_finding(
            gathering->notices, RULE_SHARD_MISSING,
            "%s of the %s shards %.*s*-of-%.*" PRIu64 " %s missing, such as number %s, and "
            "loaders read the rest with no warning",
            grouped(first.total - count).text, grouped(first.total).text,
            (int)min_u64(span_size(first.series), 200), first.series.at, first.digits, first.total,
            first.total - count == 1 ? "is" : "are", grouped(min_u64(missing, count)).text);
    return index;
}

static void compare_with_files(struct gathering *gathering, const struct entry *card,
                               struct span text, row_counter *count_rows)
{
    const struct catalog *catalog = gathering->catalog;
    json_t *rows = json_object();
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct entry *entry = catalog_at(catalog, i);
        if (entry->kind == ENTRY_FILE && text_ends_with(entry->name, ".parquet") &&
            strncmp(entry->name, card->name, span_size(path_folders(card->name))) == 0)
            json_object_set_new_nocheck(
                rows, entry->name,
                json_integer(entry->is_unwanted ? -1 : count_rows(entry, gathering->dataset)));
    }
    compare_card(text, card->name, rows, gathering->notices);
    json_decref(rows);
}

static void inspect_card(struct gathering *gathering, struct entry *card, row_counter *count_rows)
{
    static const struct file_type card_type = {.use = USE_DOCUMENT, .rewrite = update_card};
    struct buffer text = {0};
    if (card_has_counts(read_document(card, gathering, &text))) {
        /* `clean` corrects the counts, and shards have none. */
        if (gathering->dataset->purpose == PURPOSE_CHECK)
            compare_with_files(gathering, card, span_of(text.data, text.size), count_rows);
        card->left_as = &card_type;
    }
    buffer_free(&text);
}

bool inspect_hub_folders(struct gathering *gathering, row_counter *count_rows)
{
    static const struct file_type spark_file = {.use = USE_COMPANION};
    const struct catalog *catalog = gathering->catalog;
    size_t first = 0;
    while (first < catalog_count(catalog) && !is_shard_name(catalog_at(catalog, first)->name) &&
           strcmp(path_last_part(catalog_at(catalog, first)->name), "state.json") != 0)
        first++;
    if (gathering->is_one_file || first == catalog_count(catalog))
        return true;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        struct entry *entry = catalog_at(catalog, i);
        const char *name = path_last_part(entry->name);
        if (entry->kind != ENTRY_FILE || entry->damage || entry->is_unwanted)
            continue;
        if (is_one_of(name, WORDS("_SUCCESS", "_metadata", "_common_metadata")))
            entry->left_as = &spark_file;
        else if (strcmp(name, "README.md") == 0)
            inspect_card(gathering, entry, count_rows);
        else
            inspect_saved_dataset(gathering, entry);
    }
    struct shard_number shard;
    for (size_t i = 0; i < catalog_count(catalog);) {
        const struct entry *entry = catalog_at(catalog, i);
        const bool is_shard =
            !entry->left_as && !entry->is_unwanted && read_shard_number(entry->name, &shard);
        /* Shards that --exclude leaves out are not missing. */
        while (is_shard && i > 0 && catalog_at(catalog, i - 1)->is_unwanted &&
               strncmp(catalog_at(catalog, i - 1)->name, entry->name, span_size(shard.series)) == 0)
            i--;
        i = is_shard ? check_series(gathering, i, shard) : i + 1;
    }
    return !gathering->notices->failed || fail_memory(gathering->err);
}
