/* Tells how a text file is encoded, and turns its rows into UTF-8. */
#ifndef FORMATS_TABLES_ENCODING_H
#define FORMATS_TABLES_ENCODING_H

#include <iconv.h>

#include "base/buffer.h"
#include "base/text.h"

enum encoding {
    ENCODING_UTF8,
    ENCODING_SHIFT_JIS,
    ENCODING_WESTERN,
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
    ENCODINGS,
};

/* `bom_size` gets the size of the byte-order mark, or 0. */
enum encoding detect_encoding(const uint8_t *head, size_t size, size_t *bom_size);

static inline size_t unit_size(enum encoding encoding)
{
    return encoding >= ENCODING_UTF16_LE ? 2 : 1;
}

static inline unsigned unit_at(enum encoding encoding, const uint8_t *bytes)
{
    return encoding == ENCODING_UTF16_LE   ? load_le16(bytes)
           : encoding == ENCODING_UTF16_BE ? load_be16(bytes)
                                           : *bytes;
}

/* Appends ASCII text. */
void print_encoded(struct buffer *out, enum encoding encoding, const char *text);

/* One thread's. Starts as zeros. */
struct transcoder {
    iconv_t converters[ENCODINGS];
    struct buffer text;
    bool lacks_converter;
};

struct text_bytes {
    const uint8_t *bytes;
    size_t size;
};

/* The result lasts until the next call, and is empty after a failure. What cannot be decoded
 * becomes U+FFFD. */
struct text_bytes transcode(struct transcoder *transcoder, enum encoding encoding,
                            struct text_bytes row);
void transcoder_free(struct transcoder *transcoder);

#endif
