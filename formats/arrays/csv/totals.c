/* A word alone proves nothing, as a class may be called Total or Average, so the numbers decide. A
 * word only lowers the evidence that they must give. A measure is a column that a spreadsheet would
 * add up: each feature, and then the target. */
#include "formats/arrays/csv/csv.h"

#include <math.h>

#define HOLDS_TOTALS "the row holds the totals of other rows, and is no record"
#define HOLDS_MEANS "the row holds the means of other rows, and is no record"

/* Fractions are rounded when they are written, so their sums are a little off. */
#define SUM_TOLERANCE 1e-3
/* If records have the same caption, a row holds means only if a chance match is this unlikely. */
#define MAX_CHANCE_OF_MEANS 1e-5

enum {
    MAX_CAPTION = 64,
    WORD_SIZE = 16,
    MEASURED_ROWS = 64,
    /* Fewer values add up to the next one by chance, as 1 and 2 do. */
    MIN_SURE_TERMS = 5,
    /* If the exact sums are unknown, a total must be this many times the largest value. */
    CAPTIONED_EXCESS = 2,
    UNCAPTIONED_EXCESS = 10,
    MIN_SURE_COLUMNS = 3,
    /* The mean of two rows is often the middle one of three grades. */
    MIN_AVERAGED_ROWS = 3,
    MAX_DECIMALS = 6,
    /* A mean that is estimated from some of the rows may be off by so many standard errors. */
    MAX_STANDARD_ERRORS = 4,
};

static bool is_word_letter(char letter)
{
    return (uint8_t)((letter | 0x20) - 'a') < 26 || (uint8_t)letter >= 0x80;
}

/* This runs for every row. The compiler folds the first loop into a constant, which rules out most
 * words by their first byte. The second compares four bytes at once. */
static inline bool is_listed(const char word[WORD_SIZE], const char words[][WORD_SIZE],
                             size_t count)
{
    uint64_t first_bytes = 0;
#pragma GCC unroll 64
    for (size_t i = 0; i < count; i++)
        first_bytes |= UINT64_C(1) << (words[i][0] & 63);
    if (!(first_bytes >> (word[0] & 63) & 1))
        return false;
    const uint32_t start = load_le32((const uint8_t *)word);
    UNROLL_ON_HOST
    for (size_t i = 0; i < count; i++) {
        if (load_le32((const uint8_t *)words[i]) == start && strcmp(word, words[i]) == 0)
            return true;
    }
    return false;
}

static enum row_kind word_kind(const char *word, size_t size)
{
    static const char means[][WORD_SIZE] = {"average",  "averages",   "avg",          "mean",
                                            "means",    "mittelwert", "durchschnitt", "moyenne",
                                            "promedio", "media",      "Среднее",      "среднее",
                                            "平均",     "平均値",     "平均值",       "평균"};
    static const char totals[][WORD_SIZE] = {
        "total",  "totals", "totale",    "totales",       "totali",      "totaal",
        "totalt", "totaux", "subtotal",  "sum",           "summe",       "summa",
        "suma",   "somme",  "soma",      "gesamt",        "gesamtsumme", "gesamtergebnis",
        "razem",  "celkem", "insgesamt", "zwischensumme", "toplam",      "jumlah",
        "Итого",  "итого",  "ИТОГО",     "Итог",          "итог",        "Всего",
        "合計",   "総計",   "小計",      "總計",          "合计",        "总计",
        "小计",   "합계",   "총계",      "소계"};
    char lower[WORD_SIZE] = {0};
    for (size_t i = 0; size < sizeof lower && i < size; i++)
        lower[i] = (char)((uint8_t)word[i] < 0x80 ? word[i] | 0x20 : word[i]);
    if (is_listed(lower, totals, COUNT_OF(totals)))
        return SAYS_TOTAL;
    return is_listed(lower, means, COUNT_OF(means)) ? SAYS_MEAN : PLAIN_ROW;
}

enum row_kind caption_kind(const char *text)
{
    enum row_kind kind = PLAIN_ROW;
    for (const char *at = text; *at && at < text + MAX_CAPTION;) {
        const char *word = at;
        while (is_word_letter(*at))
            at++;
        const enum row_kind found = at == word ? PLAIN_ROW : word_kind(word, (size_t)(at - word));
        kind = found > kind ? found : kind;
        at += at == word;
    }
    return kind;
}

static size_t feature_measures(const struct columns *columns)
{
    return columns->has_pixels ? 0 : feature_count(columns);
}

static size_t measure_count(const struct columns *columns)
{
    return feature_measures(columns) + has_target(columns);
}

/* The statistics of one measure over some rows. */
struct measured {
    struct moments moments;
    bool has_fraction;
};

static void add_measured(struct measured *measured, double value)
{
    if (!isfinite(value))
        return;
    moments_merge(&measured->moments,
                  &(struct moments){.count = 1, .min = value, .max = value, .mean = value});
    measured->has_fraction |= value != floor(value);
}

bool measure_first_rows(struct columns *columns, const struct csv_preview *preview)
{
    /* The first row and the last ones may be totals themselves. */
    const size_t end =
        min_u64(MEASURED_ROWS, max_u64(preview_count(preview), CLOSING_ROWS) - CLOSING_ROWS);
    const size_t label = columns->of_part[PART_LABEL];
    for (size_t i = 0; i < measure_count(columns); i++) {
        const size_t column = i < feature_measures(columns) ? feature_at(columns, i) : label;
        struct measured measured = {0};
        for (size_t row = 1; row < end; row++)
            add_measured(&measured, preview_number(preview, row, column));
        buffer_append(&columns->first_row_measures, &measured, sizeof measured);
    }
    for (size_t row = 0; row < end; row++)
        columns->first_rows_say_mean |=
            caption_kind(preview_cell(preview, row, 0)) == SAYS_MEAN ||
            (label != NO_COLUMN && caption_kind(preview_cell(preview, row, label)) == SAYS_MEAN);
    return !columns->first_row_measures.failed;
}

static const struct measured *first_rows_of(const struct totals_search *search, size_t measure)
{
    return &BUFFER_ITEMS(&search->columns->first_row_measures, struct measured)[measure];
}

static double measure_at(const struct totals_search *search, size_t row, size_t measure)
{
    const struct columns *columns = search->columns;
    const size_t features = feature_measures(columns);
    const size_t field =
        measure < features ? columns->feature_field : columns->field_of_part[PART_LABEL];
    const size_t index = measure < features ? row * features + measure : row;
    double value;
    memcpy(&value, table_column(search->table, field)->values + index * sizeof value, sizeof value);
    return value;
}

struct terms {
    double sum, largest, last;
    size_t count; /* The number of terms that are not zero. */
    bool has_fraction;
};

/* Adds up one measure over the rows from `first` up to `end`, skipping rejected rows. */
static struct terms add_up(const struct totals_search *search, size_t first, size_t end,
                           size_t measure)
{
    struct terms terms = {0};
    for (size_t row = first; row < end; row++) {
        const double value = measure_at(search, row, measure);
        if (search->kinds[row] == REJECTED_ROW || !isfinite(value) || value == 0)
            continue;
        terms.sum += value;
        terms.last = fabs(value);
        terms.largest = terms.last > terms.largest ? terms.last : terms.largest;
        terms.has_fraction = terms.has_fraction || value != floor(value);
        terms.count++;
    }
    return terms;
}

/* Each member counts measures of one row. */
struct evidence {
    size_t filled;      /* They are neither blank nor zero. */
    size_t sums;        /* They equal the sum of the other rows. */
    size_t true_sums;   /* That sum has more than one term. */
    size_t sure_sums;   /* That sum has so many terms that chance is ruled out. */
    size_t large, huge; /* They exceed the other rows by CAPTIONED_EXCESS or UNCAPTIONED_EXCESS. */
};

/* Compares a row with the sums of the rows from `first` up to `end`. If those are `all` the rows
 * that it could add up, a large value counts only if it is near the sum, like an outdated total. */
static struct evidence compare_with_sums(const struct totals_search *search, size_t row,
                                         size_t first, size_t end, bool all)
{

    struct evidence found = {0};
    size_t small_sums = 0;
    for (size_t i = 0; i < measure_count(search->columns); i++) {
        const double value = measure_at(search, row, i);
        if (!isfinite(value) || value == 0)
            continue;
        const struct terms terms = add_up(search, first, end, i);
        const double size = fabs(value);
        const struct moments *first_rows = &first_rows_of(search, i)->moments;
        const double largest = fmax(terms.largest, fmax(-first_rows->min, first_rows->max));
        const bool is_sum =
            fabs(value - terms.sum) <= (terms.has_fraction ? SUM_TOLERANCE * size : 0);
        const bool is_near = 2 * size >= fabs(terms.sum) && size <= 4 * fabs(terms.sum);
        found.filled++;
        found.sums += is_sum;
        found.true_sums += is_sum && terms.count > 1;
        /* Each value of a series that doubles is the sum of those before it. */
        const bool doubles = fabs(size - 2 * terms.last) <= terms.last / 10;
        const bool is_long_sum = is_sum && terms.count >= MIN_SURE_TERMS && !doubles;
        /* Values of both signs have small sums, and two such fractions hardly match by chance. */
        small_sums += is_long_sum && terms.has_fraction;
        found.sure_sums += is_long_sum && (size > terms.largest || small_sums > 1);
        found.large += is_sum || (size > CAPTIONED_EXCESS * largest && (!all || is_near));
        found.huge += !all && largest > 0 && size > UNCAPTIONED_EXCESS * largest;
    }
    return found;
}

/* Half of the measures suffice, as the others may hold averages or values that cannot be added. */
static bool is_half(size_t count, const struct evidence *evidence)
{
    return count > 0 && 2 * count >= evidence->filled;
}

/* Returns the cells of the class names, or NULL. */
static struct cell *class_cells(const struct totals_search *search)
{
    const size_t field = search->columns->field_of_part[PART_LABEL];
    return field == NO_FIELD ? NULL : table_column(search->table, field)->cells;
}

/* True if the row has a class name that another row of the batch has too. */
static bool shares_class(const struct totals_search *search, size_t row)
{
    const struct cell *cells = class_cells(search);
    for (size_t other = 0; cells && cells[row].bytes && other < search->table->count; other++) {
        if (other != row && cells[other].bytes && cells[other].size == cells[row].size &&
            memcmp(cells[other].bytes, cells[row].bytes, cells[row].size) == 0)
            return true;
    }
    return false;
}

static bool has_own_class(const struct totals_search *search, size_t row)
{
    const struct cell *cells = class_cells(search);
    return cells && cells[row].bytes && !shares_class(search, row);
}

static bool is_total_or_rejected(const struct totals_search *search, size_t row)
{
    return search->kinds[row] == SAYS_TOTAL || search->kinds[row] == REJECTED_ROW;
}

static size_t count_captions(const struct totals_search *search)
{
    size_t count = 0;
    for (size_t row = 0; row < search->table->count; row++)
        count += is_total_or_rejected(search, row);
    return count;
}

static void reject(const struct totals_search *search, size_t row, const char *message)
{
    struct table *table = search->table;
    if (search->kinds[row] == REJECTED_ROW)
        return;
    /* Its other faults, such as blank cells, only follow from this one. */
    table->faults[row] = 0;
    search->kinds[row] = REJECTED_ROW;
    table_fault(table, row, FAULT_WRONG_TYPE, "%s", message);
    if (class_cells(search))
        class_cells(search)[row] = (struct cell){0};
}

/* Pixels and files are not measures, so a row of their totals or means is recognised by its invalid
 * pixels or missing file. `filled` counts the measures that the row has. */
static bool is_no_image(const struct totals_search *search, size_t row, size_t filled)
{
    const fault_set signs = FAULT_BIT(FAULT_NO_PIXEL) | FAULT_BIT(FAULT_BLANK_CELL) |
                            FAULT_BIT(FAULT_NON_FINITE) | FAULT_BIT(FAULT_MISSING_PART);
    return filled == 0 && row > 0 && search->table->faults[row] & signs;
}

/* Tells whether the file's first row, or one of its last, adds up the rows from `first` to `end`.
 */
static bool holds_totals(const struct totals_search *search, size_t row, size_t first, size_t end,
                         bool all)
{
    const struct evidence found = compare_with_sums(search, row, first, end, all);
    if (found.sure_sums > 0 && is_half(found.sums, &found))
        return true;
    if (!is_total_or_rejected(search, row))
        return (is_half(found.huge, &found) && has_own_class(search, row)) ||
               (found.huge >= MIN_SURE_COLUMNS && found.huge == found.filled);
    if (shares_class(search, row))
        return found.huge > 1 && is_half(found.huge, &found);
    const bool are_sums = found.true_sums > 0 && is_half(found.sums, &found);
    const bool is_large = found.large > found.sums && is_half(found.large, &found) &&
                          (has_own_class(search, row) || count_captions(search) == 1);
    return are_sums || is_large || is_no_image(search, row, found.filled);
}

/* Returns how far rounding to the decimals that `value` has can have moved it. */
static double rounding_error(double value)
{
    double scale = 1;
    for (int decimals = 0; decimals < MAX_DECIMALS && round(value * scale) / scale != value;
         decimals++)
        scale *= 10;
    return 0.5 / scale + 1e-12 * fabs(value);
}

struct mean_evidence {
    size_t matches, misses; /* A blank cell, or a column of one value, counts as neither. */
    double chance;          /* Roughly how likely a record is to match in all those decimals. */
};

/* Compares one measure of a row with its mean in the rows above. A batch that does not start the
 * file lacks most of those, so the mean is then estimated from it and from the first rows. */
static void compare_with_mean(const struct totals_search *search, size_t row, size_t measure,
                              struct mean_evidence *evidence)
{
    const double value = measure_at(search, row, measure);
    struct measured batch = {0};
    for (size_t other = 0; other < row; other++) {
        if (search->kinds[other] != REJECTED_ROW &&
            !(search->table->faults[other] & ARRAY_UNDECODABLE))
            add_measured(&batch, measure_at(search, other, measure));
    }
    const struct measured *first =
        search->starts_file ? &(struct measured){0} : first_rows_of(search, measure);
    struct moments seen = batch.moments;
    moments_merge(&seen, &first->moments);
    if (!isfinite(value) || seen.count < MIN_AVERAGED_ROWS || seen.min == seen.max)
        return;
    const double deviation = sqrt(seen.squares / (double)seen.count);
    const double error = rounding_error(value);
    const bool is_fraction = value != floor(value);
    /* In a sorted file, the mean lies between those of the first rows and of the last. */
    const double start = first->moments.count ? first->moments.mean : seen.mean;
    const double end = batch.moments.count ? batch.moments.mean : seen.mean;
    const double margin =
        error +
        (search->starts_file ? 0 : MAX_STANDARD_ERRORS * deviation / sqrt((double)seen.count));
    const bool is_near = value >= fmin(start, end) - margin && value <= fmax(start, end) + margin;
    const bool is_only_fraction = is_fraction && !first->has_fraction && !batch.has_fraction;
    /* A 0 or 1 in a column of flags is a rounded mean too, but it is no evidence. */
    const bool matches =
        error < deviation && (is_near || (is_only_fraction && !search->starts_file));
    evidence->matches += matches;
    evidence->misses += !matches;
    if (matches && is_fraction && search->starts_file)
        evidence->chance *= error / deviation;
}

/* Tells whether one of the last rows, which has a word for a mean, holds the means of the rest. */
static bool holds_means(const struct totals_search *search, size_t row)
{
    struct mean_evidence found = {.chance = 1};
    for (size_t i = 0; i < measure_count(search->columns); i++)
        compare_with_mean(search, row, i, &found);
    /* If records have that word too, they tend to lie near the mean, so require more. */
    bool is_ordinary_word = search->columns->first_rows_say_mean || shares_class(search, row);
    for (size_t other = 0; other < row; other++)
        is_ordinary_word |= search->kinds[other] == SAYS_MEAN;
    if (is_ordinary_word)
        return found.misses == 0 && found.chance < MAX_CHANCE_OF_MEANS;
    if (measure_count(search->columns) == 0)
        return is_no_image(search, row, 0);
    /* An id or a year need not be averaged. Estimated means match more easily, so more must. */
    return found.matches > 0 && found.matches >= (search->starts_file ? 1 : 3) * found.misses;
}

static void reject_closing_rows(const struct totals_search *search)
{
    const size_t count = search->table->count;
    const size_t closing = min_u64(CLOSING_ROWS - search->rows_after, count);
    const char *followed = NULL; /* The message for a row below totals or means. */
    for (size_t row = count - closing; row < count; row++) {
        if (search->table->faults[row] & ARRAY_UNDECODABLE)
            continue;
        const bool has_many_above = row >= MIN_SURE_TERMS || !search->starts_file;
        if (holds_totals(search, row, 0, row, search->starts_file)) {
            reject(search, row, HOLDS_TOTALS);
            followed =
                has_many_above ? "the row follows the table's totals, and is no record" : NULL;
        } else if (followed && has_own_class(search, row)) {
            reject(search, row, followed);
        } else if (search->kinds[row] == SAYS_MEAN && holds_means(search, row)) {
            reject(search, row, HOLDS_MEANS);
            followed =
                has_many_above ? "the row follows the table's means, and is no record" : NULL;
        }
    }
}

/* A subtotal adds up the rows since the last caption. Some rows of a class called Total do that by
 * chance, so most rows with a caption must. */
static void reject_subtotals(const struct totals_search *search)
{
    struct table *table = search->table;
    bool *adds_up = arena_zeros(&table->arena, table->count * sizeof *adds_up);
    size_t candidates = 0, matches = 0;
    bool is_sure = false;
    for (size_t row = 0, first = 0; adds_up && row < table->count; row++) {
        if (!is_total_or_rejected(search, row))
            continue;
        const struct evidence found = compare_with_sums(search, row, first, row, true);
        /* The rows of the first group may start in the batch before. */
        const bool is_cut = first == 0 && !search->starts_file;
        const bool is_grand_total = row == first && row > 0 && adds_up[row - 1];
        adds_up[row] = is_cut || is_grand_total || is_half(found.sums, &found);
        candidates += !is_cut && !is_grand_total;
        const bool is_match = !is_cut && found.true_sums > 0 && is_half(found.sums, &found);
        matches += is_match;
        is_sure |= is_match && (matches > 1 || found.sure_sums > 0);
        first = row + 1;
    }
    for (size_t row = 0; is_sure && 2 * matches > candidates && row < table->count; row++) {
        if (adds_up[row])
            reject(search, row, HOLDS_TOTALS);
    }
}

void reject_totals(const struct totals_search *search)
{
    const size_t count = search->table->count;
    if (count_captions(search) > 0)
        reject_subtotals(search);
    if (search->starts_file && count > 0 && search->kinds[0] == SAYS_TOTAL &&
        holds_totals(search, 0, 1, count, search->rows_after == 0))
        reject(search, 0, HOLDS_TOTALS);
    reject_closing_rows(search);
}
