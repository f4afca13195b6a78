#include "formats/io/name_words.h"

#include "base/files.h"
#include "base/text.h"

enum character_kind {
    SEPARATOR,
    DIGIT,
    CAPITAL,
    SMALL_LETTER, /* Every byte that is not ASCII counts as one. */
};

static enum character_kind kind_at(struct span name, size_t index)
{
    const uint8_t byte = span_byte(name, index);
    return byte >= '0' && byte <= '9'                    ? DIGIT
           : byte >= 'A' && byte <= 'Z'                  ? CAPITAL
           : (byte >= 'a' && byte <= 'z') || byte > 0x7f ? SMALL_LETTER
                                                         : SEPARATOR;
}

static bool continues_word(struct span name, size_t index)
{
    const enum character_kind before = kind_at(name, index - 1), own = kind_at(name, index);
    if (own == CAPITAL)
        return before == CAPITAL && kind_at(name, index + 1) != SMALL_LETTER;
    return own == DIGIT ? before == DIGIT : own == SMALL_LETTER && before != DIGIT;
}

bool take_name_word(struct span *name, struct span *word)
{
    while (span_size(*name) > 0 && kind_at(*name, 0) == SEPARATOR)
        name->at++;
    size_t length = span_size(*name) > 0;
    while (length > 0 && continues_word(*name, length))
        length++;
    *word = span_of(name->at, length);
    name->at += length;
    return length > 0;
}

bool word_is_one_of(struct span word, const char *const *words)
{
    return find_word(word, words, SIZE_MAX, ANY_CASE) != NO_WORD;
}

bool name_has_word(struct span name, const char *const *words)
{
    struct span word;
    while (take_name_word(&name, &word)) {
        if (word_is_one_of(word, words))
            return true;
    }
    return false;
}

struct span path_without_extension(const char *path)
{
    const char *dot = strrchr(path_last_part(path), '.');
    return dot ? span_of(path, (size_t)(dot - path)) : span_of_text(path);
}

struct span path_stem(const char *path)
{
    return path_without_extension(path_last_part(path));
}

struct span path_folders(const char *path)
{
    return span_of(path, (size_t)(path_last_part(path) - path));
}

bool is_system_name(const char *name)
{
    static const char *const names[] = {"__MACOSX", "__pycache__", "@eaDir", "lost+found"};
    const struct span part = span_of(name, strcspn(name, "/"));
    return name[0] == '.' || find_word(part, names, COUNT_OF(names), EXACT_CASE) != NO_WORD;
}

bool is_litter(const char *relative)
{
    const char *name = path_last_part(relative);
    for (const char *at = relative; at < name; at += strcspn(at, "/") + 1) {
        if (is_system_name(at))
            return true;
    }
    return text_starts_with(name, "._");
}
