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

static bool read_entry(const struct resume_log *resume_log, uint64_t offset, uint64_t end,
                       struct buffer *entry)
{
    struct head head;
    if (end - offset < sizeof head ||
        read_at(resume_log->fd, &head, sizeof head, offset) != sizeof head ||
        head.stored_words > (end - offset - sizeof head) / WORD)
        return false;
    const size_t size = sizeof head + head.stored_words * WORD;
    uint8_t *bytes = buffer_reuse(entry, size);
    return bytes && read_at(resume_log->fd, bytes, size, offset) == size &&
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
    struct bookmark *decisions = BUFFER_ITEMS(index, struct bookmark);
    const size_t count = BUFFER_COUNT(index, struct bookmark);
    size_t kept = 0;
    if (count > 0)
        qsort(decisions, count, sizeof *decisions, compare_bookmarks);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || decisions[i].key != decisions[i + 1].key)
            decisions[kept++] = decisions[i];
    }
    index->size = kept * sizeof *decisions;
}

bool resume_log_open(struct resume_log *resume_log, const char *path)
{
    struct stat status;
    resume_log->fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    resume_log->is_open = resume_log->fd >= 0;
    if (!resume_log->is_open || fstat(resume_log->fd, &status) != 0)
        return false;
    while (
        read_entry(resume_log, resume_log->size, (uint64_t)status.st_size, &resume_log->scratch)) {
        const struct bookmark decision = {BUFFER_ITEMS(&resume_log->scratch, struct head)->key,
                                          resume_log->size};
        buffer_append(&resume_log->index, &decision, sizeof decision);
        resume_log->size += resume_log->scratch.size;
    }
    keep_last_of_each_key(&resume_log->index);
    errno = ENOMEM;
    return !resume_log->index.failed && !resume_log->scratch.failed &&
           ftruncate(resume_log->fd, (off_t)resume_log->size) == 0;
}

bool resume_log_put(struct resume_log *resume_log, uint64_t key, const struct buffer *value)
{
    const size_t count = BUFFER_COUNT(value, uint64_t);
    const uint64_t *words = BUFFER_ITEMS(value, uint64_t);
    struct head *head = buffer_reuse(&resume_log->scratch,
                                     sizeof *head + (count + count / WORDS_PER_MASK + 1) * WORD);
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
    head->sum = XXH3_64bits(resume_log->scratch.data + WORD, size - WORD);
    resume_log->size += size;
    return write_at(resume_log->fd, head, size, resume_log->size - size);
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

bool resume_log_get(const struct resume_log *resume_log, uint64_t key, struct buffer *value)
{
    const struct bookmark *decision =
        resume_log->index.size == 0 ? NULL
                                    : bsearch(&(struct bookmark){key, 0}, resume_log->index.data,
                                              BUFFER_COUNT(&resume_log->index, struct bookmark),
                                              sizeof *decision, compare_keys);
    struct buffer entry = {0};
    const bool found = decision && read_entry(resume_log, decision->offset, UINT64_MAX, &entry) &&
                       expand(BUFFER_ITEMS(&entry, struct head), value);
    buffer_free(&entry);
    return found;
}

void resume_log_close(struct resume_log *resume_log)
{
    if (resume_log->is_open)
        close(resume_log->fd);
    buffer_free(&resume_log->index);
    buffer_free(&resume_log->scratch);
    *resume_log = (struct resume_log){0};
}
