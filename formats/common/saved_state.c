#include "formats/common/saved_state.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/words.h"
#include "kernels/outcomes.h"

#define MAX_COUNT (UINT64_C(1) << 58)

static const char hex_digits[] = "0123456789abcdef";

json_t *state_save(const struct coding *coding, const void *value)
{
    return coding->save(&(struct state_member){.coding = coding}, value);
}

bool state_load(const struct coding *coding, void *zeros, const json_t *saved)
{
    return coding->load(&(struct state_member){.coding = coding}, zeros, saved);
}

json_t *save_struct(const struct state_member *member, const void *value)
{
    json_t *object = json_object();
    for (size_t i = 0; i < member->coding->count; i++) {
        const struct state_member *inner = &member->coding->members[i];
        const uint8_t *bytes = (const uint8_t *)value + inner->offset;
        if (inner->coding->keeps_zero || !all_zero(bytes, inner->size))
            json_put(&object, inner->key, inner->coding->save(inner, bytes));
    }
    return object;
}

bool load_struct(const struct state_member *member, void *zeros, const json_t *saved)
{
    for (size_t i = 0; i < member->coding->count; i++) {
        const struct state_member *inner = &member->coding->members[i];
        const json_t *value = json_object_get(saved, inner->key);
        if (value && !inner->coding->load(inner, (uint8_t *)zeros + inner->offset, value))
            return false;
    }
    return json_is_object(saved);
}

static uint64_t get_unsigned(const struct state_member *member, const void *value)
{
    return member->size == sizeof(unsigned) ? *(const unsigned *)value : *(const uint64_t *)value;
}

json_t *save_unsigned(const struct state_member *member, const void *value)
{
    return json_from_count(get_unsigned(member, value));
}

bool load_unsigned(const struct state_member *member, void *zeros, const json_t *saved)
{
    const uint64_t number = (uint64_t)json_integer_value(saved);
    if (!json_is_integer(saved) || number > member->coding->most)
        return false;
    if (member->size == sizeof(unsigned))
        *(unsigned *)zeros = (unsigned)number;
    else
        *(uint64_t *)zeros = number;
    return true;
}

json_t *save_enum(const struct state_member *member, const void *value)
{
    return json_string(member->coding->names[*(const unsigned *)value]);
}

bool load_enum(const struct state_member *member, void *zeros, const json_t *saved)
{
    if (!json_is_string(saved))
        return false;
    const size_t index = find_word(span_of_text(json_string_value(saved)), member->coding->names,
                                   member->coding->count, EXACT_CASE);
    if (index != NO_WORD)
        *(unsigned *)zeros = (unsigned)index;
    return index != NO_WORD;
}

static json_t *save_run(const struct state_member *item, const uint8_t *items, size_t size)
{
    json_t *array = json_array();
    for (size_t at = 0; at < size; at += item->size)
        json_push(&array, item->coding->save(item, items + at));
    return array;
}

json_t *save_array(const struct state_member *member, const void *value)
{
    const struct state_member *item = member->coding->item;
    size_t size = member->size;
    while (size > 0 && all_zero((const uint8_t *)value + size - item->size, item->size))
        size -= item->size;
    return save_run(item, value, size);
}

bool load_array(const struct state_member *member, void *zeros, const json_t *saved)
{
    const struct state_member *item = member->coding->item;
    bool is_sound = json_is_array(saved) && json_array_size(saved) <= member->size / item->size;
    for (size_t i = 0; is_sound && i < json_array_size(saved); i++)
        is_sound =
            item->coding->load(item, (uint8_t *)zeros + i * item->size, json_array_get(saved, i));
    return is_sound;
}

json_t *save_items(const struct state_member *member, const void *value)
{
    const struct buffer *items = value;
    return items->failed ? NULL : save_run(member->coding->item, items->data, items->size);
}

bool load_items(const struct state_member *member, void *zeros, const json_t *saved)
{
    const struct state_member *item = member->coding->item;
    bool is_sound = json_is_array(saved) && json_array_size(saved) <= member->coding->most;
    for (size_t i = 0; is_sound && i < json_array_size(saved); i++) {
        void *room = buffer_extend(zeros, item->size);
        is_sound =
            room && item->coding->load(item, memset(room, 0, item->size), json_array_get(saved, i));
    }
    return is_sound;
}

static json_t *save_flag(const struct state_member *member, const void *value)
{
    (void)member;
    return json_boolean(*(const bool *)value);
}

static bool load_flag(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    *(bool *)zeros = json_is_true(saved);
    return json_is_boolean(saved);
}

/* Most counts are 0, so a run of N zeros is stored as -N. */
static json_t *save_counts(const struct state_member *member, const void *value)
{
    const uint64_t *counts = value;
    json_t *array = json_array();
    json_int_t zeros = 0;
    for (size_t i = 0; i < member->size / sizeof *counts; i++) {
        if (counts[i] && zeros)
            json_push(&array, json_integer(-zeros));
        if (counts[i])
            json_push(&array, json_from_count(counts[i]));
        zeros = counts[i] ? 0 : zeros + 1;
    }
    return array;
}

static bool load_counts(const struct state_member *member, void *zeros, const json_t *saved)
{
    uint64_t *counts = zeros;
    const json_int_t length = (json_int_t)(member->size / sizeof *counts);
    json_int_t at = 0;
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const json_int_t number = json_integer_value(json_array_get(saved, i));
        if (number == 0 || at == length || number < at - length || number > (json_int_t)MAX_COUNT)
            return false;
        if (number > 0)
            counts[at] = (uint64_t)number;
        at += number > 0 ? 1 : -number;
    }
    return json_is_array(saved);
}

static bool load_sum(const struct state_member *member, void *zeros, const json_t *saved)
{
    const json_int_t number = json_integer_value(saved);
    const json_int_t most = (json_int_t)member->coding->most;
    *(int64_t *)zeros = number;
    return json_is_integer(saved) && number >= -most && number <= most;
}

/* Saves the bytes as one hexadecimal number. All supported machines are little-endian. */
static json_t *save_bits(const struct state_member *member, const void *value)
{
    const uint8_t *bytes = value;
    char text[32];
    size_t length = 0;
    for (size_t i = 2 * member->size; i-- > 0;) {
        const unsigned digit = bytes[i / 2] >> (i % 2 * 4) & 15;
        if (digit || length || i == 0)
            text[length++] = hex_digits[digit];
    }
    return json_stringn(text, length);
}

static bool load_bits(const struct state_member *member, void *zeros, const json_t *saved)
{
    uint8_t *bytes = zeros;
    const size_t length = json_string_length(saved);
    for (size_t i = 0; i < length; i++) {
        const char *digit = strchr(hex_digits, json_string_value(saved)[length - 1 - i]);
        if (!digit || !*digit || i / 2 >= member->size)
            return false;
        bytes[i / 2] |= (uint8_t)((digit - hex_digits) << (i % 2 * 4));
    }
    return length > 0;
}

/* Text that is not UTF-8 becomes a list of bytes. */
json_t *save_text(const char *text)
{
    if (utf8_prefix_size((const uint8_t *)text, strlen(text)) == strlen(text))
        return json_string(text);
    json_t *bytes = json_array();
    for (; *text; text++)
        json_push(&bytes, json_integer((uint8_t)*text));
    return bytes;
}

char *load_text(const json_t *saved)
{
    if (!json_is_array(saved))
        return json_is_string(saved) ? strdup(json_string_value(saved)) : NULL;
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const json_int_t byte = json_integer_value(json_array_get(saved, i));
        buffer_append(&text, &(uint8_t){(uint8_t)byte}, 1);
        text.failed |= byte < 1 || byte > UINT8_MAX;
    }
    return buffer_take_text(&text);
}

static json_t *save_name(const struct state_member *member, const void *value)
{
    (void)member;
    return save_text(value);
}

static bool load_name(const struct state_member *member, void *zeros, const json_t *saved)
{
    char *text = load_text(saved);
    const bool fits = text && strlen(text) < member->size;
    if (fits)
        memcpy(zeros, text, strlen(text) + 1);
    free(text);
    return fits;
}

static json_t *save_owned_text(const struct state_member *member, const void *value)
{
    (void)member;
    return save_text(*(char *const *)value);
}

static bool load_owned_text(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    *(char **)zeros = load_text(saved);
    return *(char **)zeros != NULL;
}

bool merge_struct(const struct state_member *member, void *into, const void *from)
{
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < member->coding->count; i++) {
        const struct state_member *inner = &member->coding->members[i];
        has_memory = inner->coding->merge(inner, (uint8_t *)into + inner->offset,
                                          (const uint8_t *)from + inner->offset);
    }
    return has_memory;
}

/* Defines a function that merges a value, or each of an array of them, by `operation`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define MERGER(name, type, operation)                                                              \
    static bool name(const struct state_member *member, void *into, const void *from)              \
    {                                                                                              \
        type *restrict a = into;                                                                   \
        const type *restrict b = from;                                                             \
        for (size_t i = 0, count = member->size / sizeof(type); i < count; i++)                    \
            a[i] = (operation);                                                                    \
        return true;                                                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

MERGER(add_words, uint64_t, a[i] + b[i])
MERGER(add_wide_sums, wide_sum, a[i] + b[i])
MERGER(join_flags, bool, a[i] || b[i])
MERGER(join_bits, unsigned, a[i] | b[i])
MERGER(take_larger, int, max_int(a[i], b[i]))

bool stats_merge(const struct family *family, void *into, const void *from)
{
    const struct coding *coding = family->stats->members;
    return coding->merge(&(struct state_member){.coding = coding}, into, from);
}

json_t *stats_save(const struct family *family, const void *stats)
{
    return state_save(family->stats->members, stats);
}

bool stats_load(const struct family *family, void *zeros, const json_t *saved)
{
    return state_load(family->stats->members, zeros, saved);
}

void stats_free(const struct family *family, void *stats)
{
    if (stats && family->stats->free)
        family->stats->free(stats);
    free(stats);
}

const struct coding as_flag = {.save = save_flag, .load = load_flag, .merge = join_flags};
const struct coding as_count = {
    .save = save_unsigned, .load = load_unsigned, .merge = add_words, .most = MAX_COUNT};
const struct coding as_counts = {.save = save_counts, .load = load_counts, .merge = add_words};
const struct coding as_sum = {
    .save = save_unsigned, .load = load_sum, .merge = add_words, .most = MAX_COUNT};
const struct coding as_bit_set = {.save = save_bits, .load = load_bits, .merge = join_bits};
const struct coding as_wide_sum = {.save = save_bits, .load = load_bits, .merge = add_wide_sums};
const struct coding as_maximum = {
    .save = save_unsigned, .load = load_unsigned, .merge = take_larger, .most = UINT16_MAX};
const struct coding as_word = UP_TO(UINT64_MAX);
const struct coding as_bits = {.save = save_bits, .load = load_bits};
const struct coding as_name = {.save = save_name, .load = load_name};
const struct coding as_text = {.save = save_owned_text, .load = load_owned_text};
