#include "formats/arrays/csv/decimals.h"

#include <cmath>
#include <fast_float/fast_float.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/bytes.h"

enum {
    MAX_WHOLE_DIGITS = 15, /* So many digits are always less than 2^53. */
};

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

bool read_decimal(const char *text, char mark, double *number)
{
    /* Labels and counts are so common that they skip the library. */
    int64_t whole = 0;
    size_t size = 0;
    for (; size < MAX_WHOLE_DIGITS && is_digit(text[size]); size++)
        whole = 10 * whole + (text[size] - '0');
    if (size > 0 && !text[size]) {
        *number = static_cast<double>(whole);
        return true;
    }
    /* The library takes no plus sign, and it would take words such as nan. */
    const char *bare = text + (*text == '-' || *text == '+');
    if (!is_digit(*bare) && *bare != mark)
        return false;
    const char *end = bare + strlen(bare);
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    return fast_float::from_chars_advanced(*text == '+' ? bare : text, end, *number, options).ptr ==
           end;
}

bool read_decimal_between(const char *start, const char *end, double *number)
{
    return start < end && fast_float::from_chars(start, end, *number).ptr == end;
}

#ifdef __SSE2__
/* The library's parser branches on a number's sign and length, which in real data are random. The
 * code below finds the digits of usual numbers without such branches. The
 * library still rounds them, and parses all other numbers. */

enum {
    MAX_DIGITS = 19, /* So many digits fit in 64 bits. */
    READ_AHEAD = 48, /* At most so many bytes are read from the start of a cell. */
    MAX_RUN = 32,
    /* A shorter row is read faster byte by byte, because it has only just been stored. */
    MIN_ROW_SIZE = 24,
};

struct usual_number {
    const char *digits;
    unsigned whole_digits, all_digits;
    int power; /* The power of ten by which padded_digits must be multiplied. */
    bool is_negative;
};

static inline __m128i load_bytes(const void *bytes)
{
    return _mm_loadu_si128(static_cast<const __m128i *>(bytes));
}

/* Returns a bit for each of 16 bytes that is a digit. */
static inline uint64_t digit_bits(const char *text)
{
    /* The addition turns the digits into the ten lowest values of a signed byte. */
    const __m128i moved = _mm_add_epi8(load_bytes(text), _mm_set1_epi8(0x80 - '0'));
    return _mm_movemask_epi8(_mm_cmplt_epi8(moved, _mm_set1_epi8(INT8_MIN + 10)));
}

/* Leaves out the zeros at the start of a number such as 0.001. Returns true if it then fits. */
static inline bool drop_leading_zeros(usual_number *number)
{
    if (number->whole_digits != 1 || number->digits[0] != '0')
        return false;
    /* The last byte that is left out takes the place of the mark. */
    number->whole_digits = 0;
    do {
        number->digits++;
        number->all_digits--;
        number->power--;
    } while (number->all_digits > MAX_DIGITS && number->digits[1] == '0');
    return number->all_digits <= MAX_DIGITS;
}

/* Accepts a number such as -12, 1.5 or 1.5e-07, if it is within the limits above. */
static inline bool find_usual_number(const char *text, char mark, usual_number *number)
{
    const char *digits = text + (*text == '-');
    const uint64_t others = ~(digit_bits(digits) | digit_bits(digits + 16) << 16);
    const unsigned whole = trailing_zeros(others);
    const unsigned has_mark = digits[whole] == mark;
    const unsigned size = trailing_zeros(others & (others - has_mark));
    *number = {digits, whole, size - has_mark, static_cast<int>(whole) - MAX_DIGITS,
               digits != text};
    if (whole == 0 || whole > MAX_WHOLE_DIGITS ||
        (number->all_digits > MAX_DIGITS && !drop_leading_zeros(number)))
        return false;
    const char *rest = digits + size;
    if (!*rest)
        return true;
    if ((*rest | 0x20) != 'e' || (rest[1] != '-' && rest[1] != '+') || !is_digit(rest[2]) ||
        !is_digit(rest[3]) || rest[4])
        return false;
    /* The comma lies between the two signs in ASCII. */
    number->power += (',' - rest[1]) * (10 * (rest[2] - '0') + (rest[3] - '0'));
    return number->power + MAX_DIGITS <= MAX_WHOLE_DIGITS;
}

/* Returns 16 bytes, which are all ones where their index plus `first` is below `count`. */
static inline __m128i bytes_below(unsigned count, unsigned first)
{
    static const int64_t ones_and_zeros[8] = {-1, -1, -1, -1};
    return load_bytes(reinterpret_cast<const char *>(ones_and_zeros) + 32 + first - count);
}

/* Returns the digits without the mark, and with zeros after them to make MAX_DIGITS. */
static inline uint64_t padded_digits(const usual_number &number)
{
    const __m128i is_whole = bytes_below(number.whole_digits, 0);
    const __m128i joined = _mm_or_si128(_mm_and_si128(is_whole, load_bytes(number.digits)),
                                        _mm_andnot_si128(is_whole, load_bytes(number.digits + 1)));
    const auto pairs_of = [&](__m128i text, unsigned first) {
        const __m128i values = _mm_and_si128(_mm_and_si128(text, _mm_set1_epi8(0x0f)),
                                             bytes_below(number.all_digits, first));
        return _mm_srli_epi16(_mm_mullo_epi16(values, _mm_set1_epi16(10 << 8 | 1)), 8);
    };
    /* Neighbours are joined into groups of two, four and eight digits. The third group is only
     * digits 17 to 20, of which the last is always 0. */
    const __m128i by_100 = _mm_set1_epi32(1 << 16 | 100);
    const __m128i fours =
        _mm_packs_epi32(_mm_madd_epi16(pairs_of(joined, 0), by_100),
                        _mm_madd_epi16(pairs_of(load_bytes(number.digits + 17), 16), by_100));
    uint32_t eights[4];
    _mm_storeu_si128(reinterpret_cast<__m128i *>(eights),
                     _mm_madd_epi16(fours, _mm_set1_epi32(1 << 16 | 10000)));
    return eights[0] * UINT64_C(100000000000) + eights[1] * UINT64_C(1000) + eights[2] / 100000;
}

/* Like read_decimals, but stops at the first number that is not usual. Each step has its own loop,
 * because the CPU then works on many more numbers at once. */
static size_t read_usual_numbers(const decimal_cells row, const size_t *columns, size_t count,
                                 double *numbers)
{
    usual_number usual[MAX_RUN];
    uint64_t digits[MAX_RUN];
    size_t found = 0;
    for (; found < count; found++) {
        const size_t start = row.starts[columns[found]];
        if (row.capacity - start < READ_AHEAD ||
            !find_usual_number(row.text + start, row.mark, &usual[found]))
            break;
    }
    if (!numbers)
        return found;
    for (size_t i = 0; i < found; i++)
        digits[i] = padded_digits(usual[i]);
    for (size_t i = 0; i < found; i++) {
        const auto rounded =
            fast_float::compute_float<fast_float::binary_format<double>>(usual[i].power, digits[i]);
        /* This means that the library needs its slower method. */
        if (rounded.power2 < 0)
            return i;
        /* The library would branch on the sign. */
        static const double signs[] = {1, -1};
        double size;
        fast_float::to_float(false, rounded, size);
        numbers[i] = size * signs[usual[i].is_negative];
    }
    return found;
}
#endif

size_t read_decimals(const decimal_cells *cells, const size_t *columns, size_t count,
                     double *numbers)
{
    for (size_t i = 0; i < count;) {
#ifdef __SSE2__
        const size_t end = min_u64(count, i + MAX_RUN);
        if (cells->size >= MIN_ROW_SIZE)
            i += read_usual_numbers(*cells, columns + i, end - i, numbers ? numbers + i : nullptr);
        if (i == end)
            continue;
#endif
        double number;
        if (!read_decimal(cells->text + cells->starts[columns[i]], cells->mark, &number) ||
            std::fabs(number) >= 0x1p53)
            return i;
        if (numbers)
            numbers[i] = number;
        i++;
    }
    return count;
}
