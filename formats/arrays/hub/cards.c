#include <fnmatch.h>
#include <inttypes.h>
#include <yaml.h>

#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/arrays/hub/folders.h"
#include "formats/common/splits.h"
#include "formats/io/name_words.h"
#include "formats/io/notices.h"

#define COUNT_KEY "num_examples:"
#define MAX_CARD (4 * MIB)

enum {
    /* libyaml's time grows with the square of the depth and of the number of anchors. */
    MAX_BRACKETS = 4096,
    MAX_COUNTED_SPLITS = 4096,
};

/* A split's count, as the card states it and as the files have it. */
struct split_count {
    char split[SPLIT_SIZE];
    size_t line;
    uint64_t stated, found;
};

struct card {
    yaml_document_t document;
    struct span folder;
    json_t *rows;
    size_t splits;
    struct buffer counts;
};

static struct span head_of(struct span text)
{
    const uint8_t *end =
        span_starts(text, "---") ? memmem(text.at, span_size(text), "\n---", 4) : NULL;
    return (struct span){text.at, end ? end : text.at};
}

bool card_has_counts(struct span text)
{
    const struct span head = head_of(text);
    size_t brackets = 0;
    for (const uint8_t *at = head.at; at < head.end; at++)
        brackets += *at == '[' || *at == '{' || *at == '&';
    return brackets <= MAX_BRACKETS && span_size(head) > 0 && span_size(head) <= MAX_CARD &&
           memmem(head.at, span_size(head), COUNT_KEY, strlen(COUNT_KEY));
}

/* These three accept NULL. A node that is no list is taken for a list of one. */

static const char *text_of_node(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static yaml_node_t *member(struct card *card, const yaml_node_t *node, const char *key)
{
    if (!node || node->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        if (strcmp(text_of_node(yaml_document_get_node(&card->document, pair->key)), key) == 0)
            return yaml_document_get_node(&card->document, pair->value);
    }
    return NULL;
}

static yaml_node_t *element(struct card *card, yaml_node_t *node, size_t index)
{
    if (!node || node->type != YAML_SEQUENCE_NODE)
        return index == 0 ? node : NULL;
    const yaml_node_item_t *items = node->data.sequence.items.start;
    return index < (size_t)(node->data.sequence.items.top - items)
               ? yaml_document_get_node(&card->document, items[index])
               : NULL;
}

static const char *config_name(struct card *card, const yaml_node_t *node)
{
    const char *name = text_of_node(member(card, node, "config_name"));
    return *name ? name : "default";
}

/* Returns the globs that the card gives for a split's files, or NULL. */
static yaml_node_t *find_globs(struct card *card, const char *config, const char *split)
{
    yaml_node_t *configs = member(card, yaml_document_get_root_node(&card->document), "configs");
    yaml_node_t *own = NULL, *files;
    for (size_t i = 0;
         (own = element(card, configs, i)) && strcmp(config_name(card, own), config) != 0;)
        i++;
    for (size_t i = 0; (files = element(card, member(card, own, "data_files"), i)); i++) {
        if (strcmp(text_of_node(member(card, files, "split")), split) == 0)
            return member(card, files, "path");
    }
    return NULL;
}

static bool is_in_split(struct card *card, yaml_node_t *globs, const char *folder,
                        const char *split, const char *path)
{
    const yaml_node_t *glob;
    for (size_t i = 0; (glob = element(card, globs, i)); i++) {
        if (fnmatch(text_of_node(glob), path, 0) == 0)
            return true;
    }
    const char *name = path_last_part(path);
    return !globs && (!folder || (text_starts_with(path, folder) && path[strlen(folder)] == '/')) &&
           (text_starts_with(name, split) && strchr("-.", name[strlen(split)])
                ? true
                : strcmp(split_of_path(path).text, split) == 0 && !strchr(name, '_'));
}

/* `folder` is set if the card has several configurations, each of which has its own. */
static void count_split(struct card *card, const char *config, const char *folder,
                        const yaml_node_t *node)
{
    const char *split = text_of_node(member(card, node, "name")), *path;
    const yaml_node_t *stated = member(card, node, "num_examples");
    yaml_node_t *globs = find_globs(card, config, split);
    struct split_count count = {.line = stated ? stated->start_mark.line : 0};
    bool has_files = false, is_known = parse_count(text_of_node(stated), &count.stated);
    json_t *rows;
    json_object_foreach (card->rows, path, rows) {
        if (strncmp(path, (const char *)card->folder.at, span_size(card->folder)) != 0 ||
            !is_in_split(card, globs, folder, split, path + span_size(card->folder)))
            continue;
        has_files = true;
        is_known &= json_integer_value(rows) >= 0;
        count.found += count_of(rows);
    }
    memcpy(count.split, split_named(split).text, sizeof count.split);
    if (has_files && is_known && count.found != count.stated)
        buffer_append(&card->counts, &count, sizeof count);
}

/* Returns the counts that are wrong, in the order of their lines. */
static struct buffer find_wrong_counts(struct span text, const char *name, json_t *rows)
{
    struct card card = {.folder = path_folders(name), .rows = rows};
    yaml_parser_t parser;
    if (!card_has_counts(text) || !yaml_parser_initialize(&parser))
        return card.counts;
    yaml_parser_set_input_string(&parser, text.at, span_size(head_of(text)));
    if (yaml_parser_load(&parser, &card.document)) {
        yaml_node_t *infos =
            member(&card, yaml_document_get_root_node(&card.document), "dataset_info");
        const yaml_node_t *info, *split;
        for (size_t i = 0; (info = element(&card, infos, i)); i++) {
            const char *config = config_name(&card, info);
            for (size_t j = 0; (split = element(&card, member(&card, info, "splits"), j)) &&
                               card.splits++ < MAX_COUNTED_SPLITS;
                 j++)
                count_split(&card, config, element(&card, infos, 1) ? config : NULL, split);
        }
        yaml_document_delete(&card.document);
    }
    yaml_parser_delete(&parser);
    return card.counts;
}

void compare_card(struct span text, const char *name, json_t *rows, struct buffer *notices)
{
    struct buffer counts = find_wrong_counts(text, name, rows);
    for (size_t i = 0; i < BUFFER_COUNT(&counts, struct split_count); i++) {
        const struct split_count *count = &BUFFER_ITEMS(&counts, struct split_count)[i];
        add_whole_finding(notices, RULE_COUNT_MISMATCH,
                          "%.200s says on line %zu that %s has %s rows, and its files have %s, so "
                          "`datasets` refuses to load it",
                          name, count->line + 1, count->split, grouped(count->stated).text,
                          grouped(count->found).text);
    }
    notices->failed |= counts.failed;
    buffer_free(&counts);
}

void update_card(struct buffer *text, const char *name, json_t *rows)
{
    struct span rest = span_of(buffer_text(text), text->size), content;
    struct buffer counts = find_wrong_counts(rest, name, rows), out = {0};
    for (size_t number = 0, next = 0; span_size(rest) > 0; number++) {
        struct span line = take_text_line(&rest, &content);
        for (; next < BUFFER_COUNT(&counts, struct split_count) &&
               BUFFER_ITEMS(&counts, struct split_count)[next].line <= number;
             next++) {
            const char *key = memmem(line.at, span_size(line), COUNT_KEY, strlen(COUNT_KEY));
            if (!key)
                continue;
            buffer_printf(&out, "%.*s" COUNT_KEY " %" PRIu64, (int)(key - (const char *)line.at),
                          line.at, BUFFER_ITEMS(&counts, struct split_count)[next].found);
            key += strlen(COUNT_KEY);
            line.at = (const uint8_t *)key + strspn(key, " 0123456789");
        }
        buffer_append(&out, line.at, span_size(line));
    }
    out.failed |= counts.failed;
    buffer_free(&counts);
    buffer_free(text);
    *text = out;
}
