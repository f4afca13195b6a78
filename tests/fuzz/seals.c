#include <stdio.h>
#include <xxhash.h>
#include <zlib.h>

#include "kernels/crc32c.h"
#include "src/commands/fingerprint.h"
#include "tests/fuzz/fuzz.h"

static void store_le32(uint8_t *at, uint32_t value)
{
    memcpy(at, &value, sizeof value);
}

static void store_masked_crc(uint8_t *bytes, size_t size)
{
    const uint32_t crc = crc32c(SIMD_PORTABLE, bytes, size);
    store_le32(bytes + size, (crc >> 15 | crc << 17) + 0xa282ead8);
}

void seal_tfrecord(struct buffer *bytes)
{
    for (size_t at = 0; at + 16 <= bytes->size;) {
        const uint64_t length = load_le64(bytes->data + at);
        store_masked_crc(bytes->data + at, 8);
        if (length > bytes->size - at - 16)
            return;
        store_masked_crc(bytes->data + at + 12, length);
        at += 16 + length;
    }
}

void seal_tar(struct buffer *bytes)
{
    for (size_t at = 0; at + 512 <= bytes->size; at += 512) {
        uint8_t *header = bytes->data + at;
        if (memcmp(header + 257, "ustar", 5) != 0)
            continue;
        unsigned sum = 0;
        memset(header + 148, ' ', 8);
        for (size_t i = 0; i < 512; i++)
            sum += header[i];
        snprintf((char *)header + 148, 7, "%06o", sum % 01000000);
    }
}

/* Of members that are stored. */
void seal_zip(struct buffer *bytes)
{
    for (size_t at = 0; at + 46 <= bytes->size; at++) {
        uint8_t *entry = bytes->data + at;
        const size_t local = load_le32(entry + 42);
        if (load_le32(entry) != 0x02014b50 || load_le16(entry + 10) != 0 ||
            local + 30 > bytes->size)
            continue;
        uint8_t *head = bytes->data + local;
        const size_t start = local + 30 + load_le16(head + 26) + load_le16(head + 28);
        if (start + load_le32(entry + 20) > bytes->size)
            continue;
        const uint32_t crc = (uint32_t)crc32(0, bytes->data + start, load_le32(entry + 20));
        store_le32(entry + 16, crc);
        store_le32(head + 14, crc);
    }
}

void seal_png(struct buffer *bytes)
{
    for (size_t at = 8; at + 12 <= bytes->size && bytes->data[0] == 0x89;) {
        const size_t length = load_be32(bytes->data + at);
        if (length > bytes->size - at - 12)
            return;
        const uint32_t crc = (uint32_t)crc32(0, bytes->data + at + 4, (unsigned)length + 4);
        store_le32(bytes->data + at + 8 + length, __builtin_bswap32(crc));
        at += 12 + length;
    }
}

void seal_part(struct buffer *bytes)
{
    json_t *part = json_loadb((const char *)bytes->data, bytes->size, 0, NULL);
    if (json_object_del(part, "xxh3") == 0) {
        json_object_set_new(part, "xxh3", sum_of_json(part));
        bytes->size = 0;
        print_json_line(bytes, part);
    }
    json_decref(part);
}

void seal_resume_log(struct buffer *bytes)
{
    for (size_t at = 0; at + 32 <= bytes->size;) {
        const uint64_t words = load_le64(bytes->data + at + 24);
        if (words > (bytes->size - at - 32) / 8)
            return;
        const uint64_t sum = XXH3_64bits(bytes->data + at + 8, 24 + 8 * words);
        memcpy(bytes->data + at, &sum, sizeof sum);
        at += 32 + 8 * words;
    }
}
