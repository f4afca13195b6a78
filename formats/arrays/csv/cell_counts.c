#include "formats/arrays/csv/cell_counts.h"

#include "base/digest.h"
#include "formats/common/splits.h"

enum {
    FEW_CLASSES = 100,
    MAX_COUNTED_LABEL = 252, /* A longer label is counted by its start. */
};

enum subject {
    ROWS,
    PIXEL_ROWS,
    OTHER_ROWS,
    PATH_COLUMN,
    CONTENT,
    WORD_BIT,
    FIRST_SURVEY,
};

/* A key of TOPIC_COUNTS. */
struct count_key {
    uint32_t column;
    uint16_t subject, index;
};

/* A key of TOPIC_SHAPES. */
struct list_key {
    uint32_t column, size;
};

/* A key of TOPIC_NAMES. Only the used part of `text` belongs to it. */
struct label_key {
    uint32_t column;
    char text[MAX_COUNTED_LABEL];
};

size_t square_side(size_t count)
{
    const size_t side = (size_t)lround(sqrt((double)count));
    return side * side == count ? side : 0;
}

bool table_counts_begin(struct table_counts *counts, size_t width, struct schema_evidence *evidence,
                        struct arena *arena)
{
    *counts = (struct table_counts){.width = width,
                                    .columns = arena_zeros(arena, width * sizeof *counts->columns),
                                    .labels = {.evidence = evidence, .topic = TOPIC_NAMES},
                                    .list_sizes = {.evidence = evidence, .topic = TOPIC_SHAPES}};
    return counts->columns != NULL;
}

void count_word(struct column_counts *own, const char *text)
{
    const uint64_t bit = UINT64_C(1) << XXH3_64bits(text, strlen(text)) % 64;
    if (own->word_bits & bit)
        return;
    own->word_bits |= bit;
    own->has_many_words = count_bits(own->word_bits) > FEW_WORDS;
}

void count_list(struct table_counts *counts, size_t column, size_t size)
{
    const struct list_key key = {(uint32_t)column, (uint32_t)size};
    if (size > 1)
        count_key(&counts->list_sizes, span_of(&key, sizeof key), 1);
}

static struct span label_key_of(struct label_key *key, size_t column, struct span text)
{
    key->column = (uint32_t)column;
    return (struct span){(const uint8_t *)key,
                         mempcpy(key->text, text.at, min_u64(span_size(text), sizeof key->text))};
}

void count_surveyed(struct table_counts *counts, struct survey *survey, const char *text,
                    double number)
{
    struct label_key key;
    switch (survey->kind) {
    case SURVEY_LABEL:
        if (!isnan(number))
            count_single_label(survey->counts, number);
        else if (*text)
            count_key(&counts->labels, label_key_of(&key, survey->column, span_of_text(text)), 1);
        break;
    case SURVEY_ID:
        survey->counts[ID_TEXTS] += *text && !read_identifier(text, &(int64_t){0});
        break;
    case SURVEY_SPLIT:
        survey->counts[SPLIT_NAMES] += split_in_name(text, NULL).text[0] != '\0';
        break;
    case SURVEY_CAPTION:
        for (; *text; text++)
            survey->counts[CAPTION_SPACES] += *text == ' ';
        break;
    case SURVEY_CORNER:
        survey->counts[CORNER_ZEROS] += number == 0;
        survey->counts[CORNER_LARGE] += number >= FEW_CLASSES;
        survey->counts[CORNER_FRACTIONS] += !isnan(number) && number != floor(number);
        break;
    }
}

static void save(const struct table_counts *counts, size_t column, unsigned subject, size_t index,
                 uint64_t count)
{
    const struct count_key key = {(uint32_t)column, (uint16_t)subject, (uint16_t)index};
    evidence_add(counts->labels.evidence, TOPIC_COUNTS, span_of(&key, sizeof key), count);
}

static uint64_t load(const struct schema_evidence *evidence, size_t column, unsigned subject,
                     size_t index)
{
    const struct count_key key = {(uint32_t)column, (uint16_t)subject, (uint16_t)index};
    return evidence_count(evidence, TOPIC_COUNTS, span_of(&key, sizeof key));
}

void save_table_counts(const struct table_counts *counts)
{
    save(counts, 0, ROWS, 0, counts->rows);
    save(counts, 0, PIXEL_ROWS, 0, counts->pixel_rows.pixels);
    save(counts, 0, OTHER_ROWS, 0, counts->pixel_rows.others);
    for (size_t column = 0; column < counts->width; column++) {
        const struct column_counts *own = &counts->columns[column];
        if (all_zero((const uint8_t *)own, sizeof *own))
            continue;
        for (enum content content = 0; content < CONTENTS; content++)
            save(counts, column, CONTENT, content, own->contents[content]);
        for (uint64_t bits = own->word_bits; bits; bits &= bits - 1)
            save(counts, column, WORD_BIT, (size_t)trailing_zeros(bits), 1);
    }
}

void load_table_counts(struct table_counts *counts, const struct schema_evidence *evidence)
{
    counts->rows = load(evidence, 0, ROWS, 0);
    counts->pixel_rows =
        (struct pixel_counts){load(evidence, 0, PIXEL_ROWS, 0), load(evidence, 0, OTHER_ROWS, 0)};
    for (struct evidence_entry entry = {0}; evidence_next(evidence, TOPIC_COUNTS, &entry);) {
        struct count_key key;
        memcpy(&key, entry.key.at, sizeof key);
        if (key.subject == CONTENT)
            counts->columns[key.column].contents[key.index] = entry.count;
        else if (key.subject == WORD_BIT)
            counts->columns[key.column].word_bits |= UINT64_C(1) << key.index;
    }
}

void save_survey(const struct table_counts *counts, const struct survey *survey)
{
    for (size_t i = 0; i < COUNT_OF(survey->counts); i++)
        save(counts, survey->column, FIRST_SURVEY + survey->kind, i, survey->counts[i]);
}

void load_survey(struct survey *survey, const struct schema_evidence *evidence)
{
    for (size_t i = 0; i < COUNT_OF(survey->counts); i++)
        survey->counts[i] = load(evidence, survey->column, FIRST_SURVEY + survey->kind, i);
}

void save_path_column(const struct table_counts *counts, size_t column)
{
    save(counts, column, PATH_COLUMN, 0, 1);
}

bool is_saved_path_column(const struct schema_evidence *evidence, size_t column)
{
    return load(evidence, column, PATH_COLUMN, 0) > 0;
}

/* In a tie, a square wins, and then the greater size. */
static bool is_more_usual(struct list_size a, struct list_size b)
{
    if (a.cells != b.cells)
        return a.cells > b.cells;
    const bool is_square = square_side(a.size) > 0;
    return is_square != (square_side(b.size) > 0) ? is_square : a.size > b.size;
}

void find_usual_list_sizes(const struct schema_evidence *evidence, struct list_size *sizes)
{
    for (struct evidence_entry entry = {0}; evidence_next(evidence, TOPIC_SHAPES, &entry);) {
        struct list_key key;
        memcpy(&key, entry.key.at, sizeof key);
        const struct list_size own = {key.size, entry.count};
        if (is_more_usual(own, sizes[key.column]))
            sizes[key.column] = own;
    }
}

uint64_t count_of_label(const struct schema_evidence *evidence, size_t column, struct span text)
{
    struct label_key key;
    return evidence_count(evidence, TOPIC_NAMES, label_key_of(&key, column, text));
}

struct span label_of_entry(const struct evidence_entry *entry, size_t column)
{
    uint32_t own;
    memcpy(&own, entry->key.at, sizeof own);
    return (struct span){own == column ? entry->key.at + sizeof own : entry->key.end,
                         entry->key.end};
}
