/* Infers the schema of an Arrow file's rows, and puts them into tables. */
#include "base/text.h"
#include "formats/arrays/arrow/reader.h"
#include "formats/arrays/hub/conventions.h"
#include "formats/arrays/samples/guessing.h"

enum {
    MAX_SAMPLED_CELLS = 16384,
    MIN_SAMPLED_ROWS = 32,
};

static const struct inference_rules rules = {.is_lenient = true,
                                             .has_nulls = true,
                                             .has_columns = true,
                                             .choose_conventions = choose_hub_conventions};

struct first_batch {
    struct arrow_reader *reader;
    const struct row_batch *batch;
};

enum rule rule_of_problem(const struct arrow_problem *problem)
{
    static const enum rule of_kind[] = {
        [PROBLEM_CORRUPT] = RULE_RECORD_CORRUPT,  [PROBLEM_CHECKSUM] = RULE_CHECKSUM,
        [PROBLEM_TRUNCATED] = RULE_TRUNCATED,     [PROBLEM_TOO_LARGE] = RULE_TOO_LARGE,
        [PROBLEM_UNSUPPORTED] = RULE_UNREAD_DATA, [PROBLEM_OF_PROCESS] = RULE_UNREADABLE};
    return of_kind[problem->kind];
}

/* Returns the lost page that holds a row of the batch, or NULL. */
static const struct arrow_problem *find_lost_page(const struct row_batch *batch, size_t index)
{
    for (size_t i = 0; i < batch->rows->lost_page_count; i++) {
        const struct arrow_problem *page = &batch->rows->lost_pages[i];
        if (batch->first_row + index - page->first_row < page->row_count)
            return page;
    }
    return NULL;
}

/* `numbers` lists the leaves to take, or is NULL for all. */
static void parse_row(struct arrow_reader *reader, const struct row_batch *batch, size_t index,
                      const size_t *numbers, size_t count, struct sample *sample)
{
    const struct arrow_problem *page = find_lost_page(batch, index);
    if (page) {
        const uint64_t first = sample->table ? sample->table->first_record - batch->first_row : 0;
        sample_report(sample, rule_of_problem(page), "the rows %s to %s are lost: %s",
                      grouped(first + page->first_row).text,
                      grouped(first + page->first_row + page->row_count - 1).text, page->message);
        return;
    }
    bool has_text = false;
    for (size_t i = 0; i < count; i++) {
        const size_t number = numbers ? numbers[i] : i;
        const struct leaf *leaf = leaf_at(&reader->leaves, number);
        add_leaf_item(leaf, number, batch->rows->array.children[leaf->column], (int64_t)index,
                      &reader->files, sample);
        has_text |= leaf->storage.is_text;
    }
    if (has_text && !sample->arena->failed)
        load_named_images(&reader->files, sample);
    if (reader->leaves.may_have_boxes && !sample->arena->failed)
        read_box_lists(sample, &reader->inferred.conventions);
}

static void parse_first_rows(const void *context, struct first_records *first)
{
    const struct first_batch *own = context;
    const size_t leaves = leaf_count(&own->reader->leaves);
    const size_t most = max_u64(MAX_SAMPLED_CELLS / leaves, MIN_SAMPLED_ROWS);
    for (size_t i = 0; i < min_u64(own->batch->count, min_u64(most, MAX_SAMPLED_RECORDS)); i++)
        parse_row(own->reader, own->batch, i, NULL, leaves,
                  add_first_record(first, own->reader->dataset));
}

/* Files whose columns have the same names and types must have one schema. */
static json_t *describe_leaves(const struct leaves *leaves)
{
    struct buffer text = {0};
    for (size_t i = 0; i < leaf_count(leaves); i++) {
        const struct leaf *leaf = leaf_at(leaves, i);
        buffer_printf(&text, "%s %d %d %zu %d\n", leaf->name, leaf->storage.kind <= STORED_BITS,
                      leaf->storage.dtype, leaf->rank, leaf->is_image + 2 * !!leaf->class_names);
    }
    json_t *header = text.failed ? NULL : json_string_nocheck(buffer_text(&text));
    buffer_free(&text);
    return header;
}

static bool is_of_boxes(const struct leaves *leaves, const struct leaf *classes)
{
    for (size_t i = 0; i < leaf_count(leaves); i++) {
        const struct span name = span_of_text(leaf_at(leaves, i)->name);
        if (is_name_of_boxes(name) && is_name_of_box_classes(span_of_text(classes->name), name))
            return true;
    }
    return false;
}

static void apply_features(struct arrow_reader *reader, struct leaf *leaf)
{
    struct schema *schema = &reader->inferred.schema;
    size_t index = schema_find(schema, leaf->name);
    if (index == NO_FIELD && leaf->class_names && is_of_boxes(&reader->leaves, leaf))
        index = schema_find_role(schema, ROLE_BOX_LABELS);
    struct field *field = index == NO_FIELD ? NULL : field_at(schema, index);
    if (field && leaf->is_file && !leaf->has_feature && field->form == FORM_IMAGE)
        add_whole_finding(&reader->base.notices, RULE_HARD_TO_LOAD,
                          "\"%s\" holds images, and the file has lost Hugging Face's features, so "
                          "`datasets` gives plain records and no class names",
                          leaf->name);
    if (!field || !leaf->class_names || !field_holds_classes(field))
        return;
    leaf->has_role_of_classes = true;
    field->classes = json_array_size(leaf->class_names);
    if (!schema->class_names || field->role == ROLE_LABEL) {
        json_decref(schema->class_names);
        schema->class_names = json_incref(leaf->class_names);
    }
    if (reader->may_be_unlabelled && !label_is_ignored(field, -1) &&
        field->ignored.count < MAX_IGNORED_LABELS)
        field->ignored.values[field->ignored.count++] = -1;
}

bool find_arrow_schema(struct arrow_reader *reader, const struct row_batch *first,
                       struct error *err)
{
    json_t *header = describe_leaves(&reader->leaves);
    reader->pool_key =
        pool_key_of(reader->base.format, choose_sample_schema, &rules, header, reader->split.text);
    if (!(header || fail_memory(err)) ||
        !find_schema(&reader->inferred, &reader->pool_key, reader->dataset, parse_first_rows,
                     &(struct first_batch){reader, first}, err))
        return false;
    for (size_t i = 0; i < leaf_count(&reader->leaves); i++)
        apply_features(reader, leaf_at(&reader->leaves, i));
    adopt_schema(&reader->base, &reader->inferred, reader->dataset);
    reader->has_schema = true;
    return true;
}

/* Gives the table the leaf's column if it suits its dense field. */
static bool fill_whole(const struct arrow_reader *reader, struct table *table, size_t number,
                       struct item *item)
{
    const struct row_batch *batch = table->priv;
    const struct leaf *leaf = leaf_at(&reader->leaves, number);
    const struct item named = item_named(span_of_text(leaf->name));
    const size_t index = name_index_find(&reader->inferred.names, &named);
    const struct field *field = index == NO_FIELD ? NULL : field_at(&table->schema, index);
    if (!field || field->form != FORM_DENSE || reader->leaves.may_have_boxes ||
        batch->rows->lost_page_count > 0 ||
        !take_whole_leaf(leaf, number, batch->rows->array.children[leaf->column],
                         (int64_t)table->count, &table->arena, item) ||
        item->dtype != field->dtype || item->cell.size != field_size(field))
        return false;
    table_column(table, index)->values = item->cell.bytes;
    return true;
}

/* Returns how many rows could be decoded. */
static size_t fill_rows(struct arrow_reader *reader, struct table *table, const size_t *numbers,
                        size_t count, struct sample_counter *counter)
{
    struct filler *filler = filler_begin(&reader->inferred, table);
    struct buffer items = {0};
    table->members = (const char **)arena_zeros(&table->arena, table->count * sizeof(const char *));
    for (size_t i = 0; filler && i < table->count && !table->arena.failed; i++) {
        struct sample sample = {reader->dataset, &table->arena, table, i, .items = items};
        sample.items.size = 0;
        parse_row(reader, table->priv, i, numbers, count, &sample);
        items = sample.items;
        if (table->arena.failed)
            break;
        count_sample(counter, &sample);
        filler_add(filler, &sample);
    }
    buffer_free(&items);
    return counter->samples;
}

bool fill_arrow_table(struct arrow_reader *reader, struct table *table)
{
    const size_t leaves = leaf_count(&reader->leaves);
    size_t *by_row = arena_allocate(&table->arena, leaves * sizeof *by_row), row_count = 0;
    struct item *whole = arena_allocate(&table->arena, leaves * sizeof *whole);
    if (!by_row || !whole)
        return false;
    for (size_t i = 0; i < leaves; i++) {
        if (!fill_whole(reader, table, i, &whole[i - row_count]))
            by_row[row_count++] = i;
    }
    pool_begin(&table->pool, &reader->pool_key, reader->inferred.choice.digest);
    table->pool.is_partial = in_prescan(reader->dataset) && reader->base.prescan_is_brief;
    struct sample_counter counter = {.evidence = &table->pool.evidence,
                                     .label = &reader->inferred.label};
    if (row_count == 0)
        counter.samples = counter.named_samples = table->count;
    const size_t samples =
        row_count ? fill_rows(reader, table, by_row, row_count, &counter) : table->count;
    for (size_t i = 0; samples > 0 && i < leaves - row_count; i++)
        count_column(&counter, &whole[i], samples);
    sample_counter_end(&counter);
    return !table->arena.failed;
}
