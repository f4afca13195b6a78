/* A word alone proves nothing, as a class may be called Total, so the numbers decide. A word only
 * lowers the evidence that they must give. */
#include "formats/arrays/csv/totals.h"

#include "formats/arrays/table_check.h"

#define HOLDS_TOTALS "the row holds the totals of other rows, and is no record"

/* Fractions are rounded when they are written, so their sums are a little off. */
#define SUM_TOLERANCE 1e-3

enum {
    MAX_CAPTION = 64,
    MEASURED_ROWS = 64,
    /* Fewer values add up to the next one by chance, as 1 and 2 do. */
    FEWEST_SURE_TERMS = 5,
    /* Where the exact sums are not at hand, totals are this many times the largest value. */
    CAPTIONED_EXCESS = 2,
    UNCAPTIONED_EXCESS = 10,
    FEWEST_SURE_COLUMNS = 3,
};

static bool is_word_letter(char letter)
{
    return (uint8_t)((letter | 0x20) - 'a') < 26 || (uint8_t)letter >= 0x80;
}

static bool is_total_word(const char *word, size_t size)
{
    static const char words[][16] = {
        "total",  "totals", "totale",    "totales",       "totali",      "totaal",
        "totalt", "totaux", "subtotal",  "sum",           "summe",       "summa",
        "suma",   "somme",  "soma",      "gesamt",        "gesamtsumme", "gesamtergebnis",
        "razem",  "celkem", "insgesamt", "zwischensumme", "toplam",      "jumlah",
        "Итого",  "итого",  "ИТОГО",     "Итог",          "итог",        "Всего",
        "合計",   "総計",   "小計",      "總計",          "合计",        "总计",
        "小计",   "합계",   "총계",      "소계"};
    char lower[sizeof *words] = {0};
    for (size_t i = 0; size < sizeof lower && i < size; i++)
        lower[i] = (char)((uint8_t)word[i] < 0x80 ? word[i] | 0x20 : word[i]);
    /* This runs on the words of every caption, so it does not use find_word, which would test the
     * list one letter at a time. Here one number holds a word's first four bytes. */
    const uint32_t start = load_le32((const uint8_t *)lower);
    UNROLL_ON_HOST
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (load_le32((const uint8_t *)words[i]) == start && strcmp(lower, words[i]) == 0)
            return true;
    }
    return false;
}

bool says_total(const char *text)
{
    for (const char *at = text; *at && at < text + MAX_CAPTION;) {
        const char *word = at;
        while (is_word_letter(*at))
            at++;
        if (at == word)
            at++;
        else if (is_total_word(word, (size_t)(at - word)))
            return true;
    }
    return false;
}

/* The measures are the columns that a spreadsheet would add up: the features, then the target. */
static size_t feature_measures(const struct columns *columns)
{
    return columns->has_pixels ? 0 : feature_count(columns);
}

static size_t measure_count(const struct columns *columns)
{
    return feature_measures(columns) + has_target(columns);
}

bool measure_first_rows(struct columns *columns, const struct table_sample *sample)
{
    for (size_t i = 0; i < measure_count(columns); i++) {
        const size_t column =
            i < feature_measures(columns) ? feature_at(columns, i) : columns->of_part[PART_LABEL];
        double largest = 0;
        /* The first row and the last ones may be totals themselves. */
        for (size_t row = 1; row < MEASURED_ROWS && row + CLOSING_ROWS < sample_count(sample);
             row++)
            largest = fmax(largest, fabs(sample_number(sample, row, column)));
        buffer_append(&columns->first_magnitudes, &largest, sizeof largest);
    }
    return !columns->first_magnitudes.failed;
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
    size_t count; /* Of those that are not zero. */
    bool has_fraction;
};

/* Adds up one measure over the rows from `first` up to `end` that are no totals. */
static struct terms add_up(const struct totals_search *search, size_t first, size_t end,
                           size_t measure)
{
    struct terms terms = {0};
    for (size_t row = first; row < end; row++) {
        const double value = measure_at(search, row, measure);
        if (search->kinds[row] == ROW_OF_TOTALS || !isfinite(value) || value == 0)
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
    size_t sums;        /* They equal the sum of the other rows, */
    size_t true_sums;   /* which has more than one term, */
    size_t sure_sums;   /* or so many that chance is ruled out. */
    size_t large, huge; /* They exceed the other rows as totals with and without a caption must. */
};

/* Compares a row with those from `first` up to `end`. If these are `all` that it could add up,
 * a large value counts only if it is near their sum, as a total is that has not been updated. */
static struct evidence weigh(const struct totals_search *search, size_t row, size_t first,
                             size_t end, bool all)
{
    const double *magnitudes = BUFFER_ITEMS(&search->columns->first_magnitudes, double);
    struct evidence found = {0};
    size_t small_sums = 0;
    for (size_t i = 0; i < measure_count(search->columns); i++) {
        const double value = measure_at(search, row, i);
        if (!isfinite(value) || value == 0)
            continue;
        const struct terms terms = add_up(search, first, end, i);
        const double size = fabs(value);
        const double largest = fmax(terms.largest, magnitudes[i]);
        const bool is_sum =
            fabs(value - terms.sum) <= (terms.has_fraction ? SUM_TOLERANCE * size : 0);
        const bool is_near = 2 * size >= fabs(terms.sum) && size <= 4 * fabs(terms.sum);
        found.filled++;
        found.sums += is_sum;
        found.true_sums += is_sum && terms.count > 1;
        /* Each value of a series that doubles is the sum of those before it. */
        const bool doubles = fabs(size - 2 * terms.last) <= terms.last / 10;
        const bool is_long_sum = is_sum && terms.count >= FEWEST_SURE_TERMS && !doubles;
        /* Values of both signs have small sums, and two such fractions hardly match by chance. */
        small_sums += is_long_sum && terms.has_fraction;
        found.sure_sums += is_long_sum && (size > terms.largest || small_sums > 1);
        found.large += is_sum || (size > CAPTIONED_EXCESS * largest && (!all || is_near));
        found.huge += !all && largest > 0 && size > UNCAPTIONED_EXCESS * largest;
    }
    return found;
}

/* The other columns may hold averages, or nothing that can be added up. */
static bool is_half(size_t count, const struct evidence *evidence)
{
    return count > 0 && 2 * count >= evidence->filled;
}

/* The cells of the class names, or NULL. */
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

static size_t count_captions(const struct totals_search *search)
{
    size_t count = 0;
    for (size_t row = 0; row < search->table->count; row++)
        count += search->kinds[row] != PLAIN_ROW;
    return count;
}

static void reject(const struct totals_search *search, size_t row, const char *message)
{
    struct table *table = search->table;
    if (search->kinds[row] == ROW_OF_TOTALS)
        return;
    /* Its other faults, such as blank cells, only follow from this one. */
    table->faults[row] = 0;
    search->kinds[row] = ROW_OF_TOTALS;
    table_fault(table, row, FAULT_WRONG_TYPE, "%s", message);
    if (class_cells(search))
        class_cells(search)[row] = (struct cell){0};
}

/* For the table's first row or one of its last, which would add up the rows `first` to `end`. */
static bool totals_the_table(const struct totals_search *search, size_t row, size_t first,
                             size_t end, bool all)
{
    const struct evidence found = weigh(search, row, first, end, all);
    if (found.sure_sums > 0 && is_half(found.sums, &found))
        return true;
    if (search->kinds[row] == PLAIN_ROW)
        return (is_half(found.huge, &found) && has_own_class(search, row)) ||
               (found.huge >= FEWEST_SURE_COLUMNS && found.huge == found.filled);
    if (shares_class(search, row))
        return found.huge > 1 && is_half(found.huge, &found);
    const bool are_sums = found.true_sums > 0 && is_half(found.sums, &found);
    /* Pixels and files cannot be added up here, but their totals are no pixels and no files. */
    const bool is_no_record =
        found.filled == 0 &&
        search->table->faults[row] & (FAULT_BIT(FAULT_NO_PIXEL) | FAULT_BIT(FAULT_BLANK_CELL) |
                                      FAULT_BIT(FAULT_NON_FINITE) | FAULT_BIT(FAULT_MISSING_PART));
    const bool is_large = found.large > found.sums && is_half(found.large, &found) &&
                          (has_own_class(search, row) || count_captions(search) == 1);
    return are_sums || is_large || (is_no_record && row > 0);
}

static void reject_closing_totals(const struct totals_search *search)
{
    const size_t count = search->table->count;
    const size_t closing = min_u64(CLOSING_ROWS - search->rows_after, count);
    bool follows_totals = false;
    for (size_t row = count - closing; row < count; row++) {
        if (search->table->faults[row] & MEANINGLESS)
            continue;
        if (totals_the_table(search, row, 0, row, search->starts_table)) {
            reject(search, row, HOLDS_TOTALS);
            follows_totals = row >= FEWEST_SURE_TERMS || !search->starts_table;
        } else if (follows_totals && has_own_class(search, row)) {
            reject(search, row, "the row follows the table's totals, and is no record");
        }
    }
}

/* A subtotal adds up the rows since the last caption. Some rows of a class called Total do that by
 * chance, so most rows with a caption must. */
static void reject_subtotals(const struct totals_search *search)
{
    struct table *table = search->table;
    bool *adds_up = arena_zeros(&table->arena, table->count * sizeof *adds_up);
    size_t voters = 0, votes = 0;
    bool is_sure = false;
    for (size_t row = 0, first = 0; adds_up && row < table->count; row++) {
        if (search->kinds[row] == PLAIN_ROW)
            continue;
        const struct evidence found = weigh(search, row, first, row, true);
        /* The rows of the first group may start in the batch before. */
        const bool is_cut = first == 0 && !search->starts_table;
        const bool is_grand_total = row == first && row > 0 && adds_up[row - 1];
        adds_up[row] = is_cut || is_grand_total || is_half(found.sums, &found);
        voters += !is_cut && !is_grand_total;
        const bool is_vote = !is_cut && found.true_sums > 0 && is_half(found.sums, &found);
        votes += is_vote;
        is_sure |= is_vote && (votes > 1 || found.sure_sums > 0);
        first = row + 1;
    }
    for (size_t row = 0; is_sure && 2 * votes > voters && row < table->count; row++) {
        if (adds_up[row])
            reject(search, row, HOLDS_TOTALS);
    }
}

void reject_totals(const struct totals_search *search)
{
    const size_t count = search->table->count;
    if (count_captions(search) > 0)
        reject_subtotals(search);
    if (search->starts_table && count > 0 && search->kinds[0] == CAPTIONED_ROW &&
        totals_the_table(search, 0, 1, count, search->rows_after == 0))
        reject(search, 0, HOLDS_TOTALS);
    reject_closing_totals(search);
}
