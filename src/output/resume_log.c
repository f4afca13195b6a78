#include "src/output/resume_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/files.h"

#define WORD sizeof(uint64_t)

enum {
    WORDS_PER_MASK = 64,
};

/* Each 64 words of the value follow as a mask of those that are not zero, and then those. */
struct head {
    uint64_t sum; /* Of all that follows it. */
    uint64_t key, words, stored_words;
};

struct bookmark {
    uint64_t key, offset;
};

static bool read_entry(const struct trail *trail, uint64_t offset, uint64_t end,
                       struct buffer *entry)
{
    struct head head;
    if (end - offset < sizeof head ||
        read_at(trail->fd, &head, sizeof head, offset) != sizeof head ||
        head.stored_words > (end - offset - sizeof head) / WORD)
        return false;
    const size_t size = sizeof head + head.stored_words * WORD;
    uint8_t *bytes = buffer_reuse(entry, size);
    return bytes && read_at(trail->fd, bytes, size, offset) == size &&
           XXH3_64bits(bytes + WORD, size - WORD) == head.sum;
}

static int compare_keys(const void *left, const void *right)
{
    const struct bookmark *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static int compare_bookmarks(const void *left, const void *right)
{
    const struct bookmark *a = left, *b = right;
    return a->key != b->key ? compare_keys(a, b)
                            : (a->offset > b->offset) - (a->offset < b->offset);
}

static void keep_last_of_each_key(struct buffer *index)
{
    struct bookmark *marks = BUFFER_ITEMS(index, struct bookmark);
    const size_t count = BUFFER_COUNT(index, struct bookmark);
    size_t kept = 0;
    if (count > 0)
        qsort(marks, count, sizeof *marks, compare_bookmarks);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || marks[i].key != marks[i + 1].key)
            marks[kept++] = marks[i];
    }
    index->size = kept * sizeof *marks;
}

bool trail_open(struct trail *trail, const char *path)
{
    struct stat status;
    trail->fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    trail->is_open = trail->fd >= 0;
    if (!trail->is_open || fstat(trail->fd, &status) != 0)
        return false;
    while (read_entry(trail, trail->size, (uint64_t)status.st_size, &trail->scratch)) {
        const struct bookmark mark = {BUFFER_ITEMS(&trail->scratch, struct head)->key, trail->size};
        buffer_append(&trail->index, &mark, sizeof mark);
        trail->size += trail->scratch.size;
    }
    keep_last_of_each_key(&trail->index);
    errno = ENOMEM;
    return !trail->index.failed && !trail->scratch.failed &&
           ftruncate(trail->fd, (off_t)trail->size) == 0;
}

bool trail_put(struct trail *trail, uint64_t key, const struct buffer *value)
{
    const size_t count = BUFFER_COUNT(value, uint64_t);
    const uint64_t *words = BUFFER_ITEMS(value, uint64_t);
    struct head *head =
        buffer_reuse(&trail->scratch, sizeof *head + (count + count / WORDS_PER_MASK + 1) * WORD);
    errno = ENOMEM;
    if (!head || value->failed)
        return false;
    uint64_t *const stored = (uint64_t *)(head + 1);
    uint64_t *to = stored;
    for (size_t first = 0; first < count; first += WORDS_PER_MASK) {
        uint64_t *const place = to++;
        uint64_t mask = 0;
        for (size_t i = 0; i < min_u64(WORDS_PER_MASK, count - first); i++) {
            *to = words[first + i];
            mask |= (uint64_t)(*to != 0) << i;
            to += *to != 0;
        }
        *place = mask;
    }
    *head = (struct head){0, key, count, (uint64_t)(to - stored)};
    const size_t size = sizeof *head + head->stored_words * WORD;
    head->sum = XXH3_64bits(trail->scratch.data + WORD, size - WORD);
    trail->size += size;
    return write_at(trail->fd, head, size, trail->size - size);
}

static bool expand(const struct head *head, struct buffer *value)
{
    const uint64_t *from = (const uint64_t *)(head + 1);
    const uint64_t *const end = from + head->stored_words;
    uint64_t *words = head->words / WORDS_PER_MASK <= head->stored_words
                          ? buffer_reuse(value, head->words * WORD)
                          : NULL;
    uint64_t mask = 0;
    for (size_t i = 0; words && i < head->words; i++, mask >>= 1) {
        if (i % WORDS_PER_MASK == 0)
            mask = from < end ? *from++ : 0;
        words[i] = mask & 1 && from < end ? *from++ : 0;
    }
    return words != NULL;
}

bool trail_get(const struct trail *trail, uint64_t key, struct buffer *value)
{
    const struct bookmark *mark =
        trail->index.size == 0
            ? NULL
            : bsearch(&(struct bookmark){key, 0}, trail->index.data,
                      BUFFER_COUNT(&trail->index, struct bookmark), sizeof *mark, compare_keys);
    struct buffer entry = {0};
    const bool found = mark && read_entry(trail, mark->offset, UINT64_MAX, &entry) &&
                       expand(BUFFER_ITEMS(&entry, struct head), value);
    buffer_free(&entry);
    return found;
}

void trail_close(struct trail *trail)
{
    if (trail->is_open)
        close(trail->fd);
    buffer_free(&trail->index);
    buffer_free(&trail->scratch);
    *trail = (struct trail){0};
}
