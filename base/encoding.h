/* Turns text into UTF-8. Nothing is guessed: a byte-order mark or the user names the encoding. */
#ifndef BASE_ENCODING_H
#define BASE_ENCODING_H

#include <iconv.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/span.h"

enum {
    ENCODING_NAME_SIZE = 40,
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf" /* In UTF-8. */
#define UTF16LE_MARK "\xff\xfe"

/* Skips a UTF-8 byte-order mark, if there is one. Use it for formats that are always UTF-8. */
static ALWAYS_INLINE void skip_byte_order_mark(struct span *text)
{
    span_take(text, BYTE_ORDER_MARK);
}

/* All zeros mean that nothing has named an encoding. Such text is passed on as it is. */
struct text_encoding {
    char name[ENCODING_NAME_SIZE]; /* The name that iconv knows. */
    uint8_t unit_bits;             /* An ASCII character takes 1 << unit_bits bytes. */
    bool is_big_endian;
};

#define UTF8_ENCODING ((struct text_encoding){.name = "UTF-8"})

/* Fails for a name that iconv lacks, and for an encoding in which line ends and quotes cannot be
 * found without decoding, such as EBCDIC or ISO-2022-JP. */
bool encoding_named(const char *name, struct text_encoding *encoding, struct error *err);
/* Returns the encoding that the text's byte-order mark names, or else `given`, which may be NULL.
 * `mark_size` gets the size of the mark, or 0. */
struct text_encoding encoding_of_text(struct span text, const struct text_encoding *given,
                                      size_t *mark_size);

static inline bool encoding_is_named(const struct text_encoding *encoding)
{
    return encoding->name[0] != '\0';
}

static inline size_t unit_size(const struct text_encoding *encoding)
{
    return (size_t)1 << encoding->unit_bits;
}

/* Reads one code unit. An ASCII character is one unit with its ASCII value. */
static inline uint32_t unit_at(const struct text_encoding *encoding, const uint8_t *bytes)
{
    if (encoding->unit_bits == 0)
        return *bytes;
    if (encoding->unit_bits == 1)
        return encoding->is_big_endian ? load_be16(bytes) : load_le16(bytes);
    return encoding->is_big_endian ? load_be32(bytes) : load_le32(bytes);
}

/* Appends ASCII text as code units. */
void print_encoded(struct buffer *out, const struct text_encoding *encoding, const char *text);

/* Serves one thread and one encoding. Starts as zeros. A lack of resources sets `text.failed`. */
struct text_decoder {
    iconv_t converter;
    struct buffer text;
};

/* Replaces `text` with its UTF-8 form, which lasts until the next call. Returns false if it is not
 * valid in a named encoding; `text` is then the part before the first invalid byte. */
bool decode_to_utf8(struct text_decoder *decoder, const struct text_encoding *encoding,
                    struct span *text);
void text_decoder_free(struct text_decoder *decoder);

/* Replaces UTF-8 text with its form in an encoding that takes no more bytes. That form lies in
 * `room`. After a failure, errno has the cause. */
bool encode_from_utf8(const char *encoding, struct span *text, struct buffer *room);

#endif
