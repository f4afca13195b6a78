#include "src/output/resume_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/files.h"

#define WORD sizeof(uint64_t)
#define MAX_UNWRITTEN (64 * KIB)

enum {
    WORDS_PER_MASK = 64,
};

/* The value follows in groups of 64 words: a mask of the non-zero words, and then those words. */
struct head {
    uint64_t sum; /* A checksum of the rest of the entry. */
    uint64_t key, words, stored_words;
};

struct index_entry {
    uint64_t key, offset;
};

static bool read_entry(const struct resume_log *log, uint64_t offset, uint64_t end,
                       struct buffer *entry)
{
    struct head head;
    if (end - offset < sizeof head || read_at(log->fd, &head, sizeof head, offset) != sizeof head ||
        head.stored_words > (end - offset - sizeof head) / WORD)
        return false;
    const size_t size = sizeof head + head.stored_words * WORD;
    uint8_t *bytes = buffer_reuse(entry, size);
    return bytes && read_at(log->fd, bytes, size, offset) == size &&
           XXH3_64bits(bytes + WORD, size - WORD) == head.sum;
}

static int compare_keys(const void *left, const void *right)
{
    const struct index_entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static int compare_entries(const void *left, const void *right)
{
    const struct index_entry *a = left, *b = right;
    return a->key != b->key ? compare_keys(a, b)
                            : (a->offset > b->offset) - (a->offset < b->offset);
}

static void keep_last_of_each_key(struct buffer *index)
{
    struct index_entry *entries = BUFFER_ITEMS(index, struct index_entry);
    const size_t count = BUFFER_COUNT(index, struct index_entry);
    size_t kept = 0;
    if (count > 0)
        qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || entries[i].key != entries[i + 1].key)
            entries[kept++] = entries[i];
    }
    index->size = kept * sizeof *entries;
}

bool resume_log_open(struct resume_log *log, const char *path)
{
    struct stat status;
    log->fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    log->is_open = log->fd >= 0;
    if (!log->is_open || fstat(log->fd, &status) != 0)
        return false;
    while (read_entry(log, log->size, (uint64_t)status.st_size, &log->scratch)) {
        const struct index_entry added = {BUFFER_ITEMS(&log->scratch, struct head)->key, log->size};
        buffer_append(&log->index, &added, sizeof added);
        log->size += log->scratch.size;
    }
    keep_last_of_each_key(&log->index);
    errno = ENOMEM;
    return !log->index.failed && !log->scratch.failed && ftruncate(log->fd, (off_t)log->size) == 0;
}

static bool flush(struct resume_log *log)
{
    const size_t size = log->unwritten.size;
    log->unwritten.size = 0;
    log->size += size;
    return write_at(log->fd, log->unwritten.data, size, log->size - size);
}

bool resume_log_put_later(struct resume_log *log, uint64_t key, const struct buffer *value)
{
    const size_t count = BUFFER_COUNT(value, uint64_t);
    const uint64_t *words = BUFFER_ITEMS(value, uint64_t);
    struct head *head =
        buffer_reserve(&log->unwritten, sizeof *head + (count + count / WORDS_PER_MASK + 1) * WORD);
    errno = ENOMEM;
    if (!head || value->failed)
        return false;
    uint64_t *const stored = (uint64_t *)(head + 1);
    uint64_t *to = stored;
    for (size_t first = 0; first < count; first += WORDS_PER_MASK) {
        uint64_t *const place = to++;
        const size_t group = min_u64(WORDS_PER_MASK, count - first);
        const bool is_zero = all_zero((const uint8_t *)(words + first), group * WORD);
        uint64_t mask = 0;
        for (size_t i = 0; !is_zero && i < group; i++) {
            *to = words[first + i];
            mask |= (uint64_t)(*to != 0) << i;
            to += *to != 0;
        }
        *place = mask;
    }
    *head = (struct head){.key = key, .words = count, .stored_words = (uint64_t)(to - stored)};
    const size_t size = sizeof *head + head->stored_words * WORD;
    head->sum = XXH3_64bits(&head->key, size - WORD);
    log->unwritten.size += size;
    return log->unwritten.size < MAX_UNWRITTEN || flush(log);
}

bool resume_log_put(struct resume_log *log, uint64_t key, const struct buffer *value)
{
    return resume_log_put_later(log, key, value) && flush(log);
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

bool resume_log_get(const struct resume_log *log, uint64_t key, struct buffer *value)
{
    const struct index_entry *indexed =
        log->index.size == 0
            ? NULL
            : bsearch(&(struct index_entry){key, 0}, log->index.data,
                      BUFFER_COUNT(&log->index, struct index_entry), sizeof *indexed, compare_keys);
    struct buffer entry = {0};
    const bool found = indexed && read_entry(log, indexed->offset, UINT64_MAX, &entry) &&
                       expand(BUFFER_ITEMS(&entry, struct head), value);
    buffer_free(&entry);
    return found;
}

void resume_log_close(struct resume_log *log)
{
    if (log->is_open) {
        flush(log);
        close(log->fd);
    }
    buffer_free(&log->unwritten);
    buffer_free(&log->index);
    buffer_free(&log->scratch);
    *log = (struct resume_log){0};
}
