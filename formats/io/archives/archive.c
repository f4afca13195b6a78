#include "formats/io/archives/archive.h"

#include <errno.h>

#include "base/span.h"
#include "formats/io/archives/lister.h"
#include "formats/io/archives/tar_parser.h"

enum archive_kind archive_kind_of(const uint8_t *head, size_t size)
{
    /* A split zip that has only one piece starts with the third signature. */
    const struct span start = span_of(head, size);
    if (span_starts(start, "PK\3\4") || span_starts(start, "PK\5\6") ||
        span_starts(start, "PK\7\10PK\3\4"))
        return ARCHIVE_ZIP;
    return starts_tar(head, size) ? ARCHIVE_TAR : NO_ARCHIVE;
}

/* A file with neither signature may be a zip that follows other bytes. */
static bool list_either(struct lister *lister)
{
    const size_t size = min_u64(lister->size, TAR_BLOCK);
    const uint8_t *head = lister_read(lister, &lister->view, 0, size);
    if (!head)
        return true;
    return archive_kind_of(head, size) == ARCHIVE_TAR ? list_tar(lister) : list_zip(lister);
}

bool archive_list(const struct listing_request *request, struct damage *damage, struct error *err)
{
    struct lister lister = {.request = request, .damage = damage, .err = err};
    *damage = (struct damage){0};
    lister.error = source_open(&lister.source, &request->archive, request->cancelled) ? 0 : errno;
    lister.size = lister.error ? request->archive.size : lister.source.size;

    bool ok = list_either(&lister);
    errno = lister.error;
    if (ok && is_process_failure(lister.error))
        ok = fail_errno(err, "cannot read");
    else if (lister.error)
        describe_read_failure(damage, lister.error,
                              lister.size - min_u64(lister.listed_bytes, lister.size));
    ok = ok && links_visit(&lister.links, request, err);

    buffer_free(&lister.links.nodes);
    buffer_free(&lister.links.texts);
    buffer_free(&lister.name);
    buffer_free(&lister.view.bytes);
    source_close(&lister.source);
    return ok;
}
