#include "src/options/saved_text.h"

#include <sys/stat.h>

#include "base/encoding.h"
#include "base/files.h"

bool read_saved_text(const char *path, size_t limit, struct buffer *text, struct error *err)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return fail(err, "it must be a regular file");
    if (exists && (uint64_t)status.st_size > limit)
        return fail(err, "it may have at most %zu MiB", (size_t)(limit / MIB));
    if (!exists || !read_file_head(path, limit, text))
        return fail_errno(err, "cannot read it");
    if (strlen(buffer_text(text)) < text->size)
        return text->failed ? fail_memory(err)
                            : fail(err, "it is binary or UTF-16; save it as UTF-8 text");
    struct span body = span_of(buffer_text(text), text->size);
    skip_byte_order_mark(&body);
    if (span_size(body) < text->size)
        memmove(text->data, body.at, span_size(body));
    text->size = span_size(body);
    return true;
}
