#include "formats/io/unsupported_type.h"

#include <ctype.h>

#include "base/encoding.h"
#include "formats/io/file_types.h"

static const char plain_text[] = "text, not binary records";

struct signature {
    size_t offset;
    const char *bytes;
    const char *meaning;
};

static const char *match(const struct signature *signatures, size_t count, const uint8_t *head,
                         size_t size)
{
    for (const struct signature *at = signatures; at < signatures + count; at++) {
        size_t length = strlen(at->bytes);
        if (size > at->offset + length && memcmp(head + at->offset, at->bytes, length) == 0)
            return at->meaning;
    }
    return NULL;
}

const char *container_unsupported_type(const uint8_t *head, size_t size)
{
    const struct file_type *type = file_type_of_bytes(head, size);
    return type ? type->meaning : NULL;
}

static bool is_text(const uint8_t *head, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (head[i] < ' ' && !isspace(head[i]))
            return false;
    }
    return true;
}

static bool is_markup(const uint8_t *head, size_t size)
{
    static const char blank[] = BYTE_ORDER_MARK " \t\r\n";
    size_t first = 0;
    while (first < size && memchr(blank, head[first], sizeof blank - 1))
        first++;
    return first < size && head[first] == '<';
}

/* A game of montyformat has no signature. It starts with Black's pieces, three bitboards whose bits
 * give each piece's type, and the state of the game. */
static bool is_montyformat(const uint8_t *head, size_t size)
{
    enum {
        TURN = 32,
        RIGHTS = 34,
        ROOK_FILES = 38,
        RESULT = 42
    };
    if (size <= RESULT)
        return false;
    const uint64_t black = load_le64(head);
    const uint64_t fours = load_le64(head + 8), twos = load_le64(head + 16),
                   ones = load_le64(head + 24);
    const uint64_t occupied = fours | twos | ones;
    const uint64_t kings = fours & twos;
    return !(black & ~occupied) && !(kings & ones) && count_bits(kings) == 2 &&
           count_bits(kings & black) == 1 && count_bits(occupied) <= 32 && head[TURN] <= 1 &&
           head[RIGHTS] < 16 && !(load_le32(head + ROOK_FILES) & 0xf8f8f8f8) && head[RESULT] <= 2;
}

const char *other_unsupported_type(const uint8_t *head, size_t size)
{
    static const struct signature others[] = {
        {0, "version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the real file"},
        {0, "\xfd\x37zXZ", "compressed twice; decompress it once first"},
        {4, "1AY&SY", "compressed twice; decompress it once first"},
        {0, "\x1f\x8b\x08", "compressed twice; decompress it once first"},
        {0, "\x28\xb5\x2f\xfd", "compressed twice; decompress it once first"},
    };
    const size_t shortest_text = 8;
    const char *meaning = match(others, COUNT_OF(others), head, size);
    if (meaning)
        return meaning;
    if (is_montyformat(head, size))
        return "montyformat, which shardvet does not read; export its games as viriformat or PGN";
    if (size < shortest_text || !is_text(head, size))
        return NULL;
    return is_markup(head, size) ? "an HTML or XML page, probably saved by a failed download"
                                 : plain_text;
}

bool starts_pickle(const uint8_t *head, size_t size)
{
    /* The protocol, from 2 to 5, and then a frame, a container or a class. */
    return size > 3 && head[0] == 0x80 && head[1] >= 2 && head[1] <= 5 && head[2] &&
           strchr("\x95\x8a}](c", head[2]);
}

bool has_better_explanation(const uint8_t *head, size_t size)
{
    const char *type = other_unsupported_type(head, size);
    return (type && type != plain_text) || container_unsupported_type(head, size) ||
           starts_pickle(head, size) || all_zero(head, size);
}
