#include "formats/io/archives/lister.h"
#include "formats/io/archives/tar_parser.h"

struct tar_lister {
    struct lister *lister;
    struct tar_parser *parser;
    uint64_t position;
};

static size_t read_next(void *context, uint8_t *bytes, size_t size)
{
    struct tar_lister *tar = context;
    size = min_u64(size, tar->lister->size - tar->position);
    const uint8_t *stored = lister_read(tar->lister, &tar->lister->view, tar->position, size);
    if (!stored)
        return 0;
    memcpy(bytes, stored, size);
    tar->position += size;
    return size;
}

static bool unpack_sparse(struct tar_lister *tar, uint64_t whole_size, struct place *place)
{
    struct lister *lister = tar->lister;
    struct spool *spool = lister->request->spool;
    const uint64_t start = spool->size;
    uint64_t from = tar->position;
    for (uint64_t offset, size; tar_parser_next_extent(tar->parser, &offset, &size);) {
        if (!spool_append_hole(spool, start + offset - spool->size, lister->err))
            return false;
        for (const uint64_t end = from + size; from < end;) {
            const size_t count = min_u64(end - from, UNPACK_CHUNK);
            const uint8_t *bytes = lister_read(lister, &lister->view, from, count);
            if (!bytes)
                return true;
            if (!spool_append(spool, bytes, count, lister->err))
                return false;
            from += count;
        }
    }
    if (!spool_append_hole(spool, start + whole_size - spool->size, lister->err))
        return false;
    *place = spool_place(spool, start);
    return true;
}

static bool list_entries(struct tar_lister *tar)
{
    struct lister *lister = tar->lister;
    struct tar_header header;
    struct listed_entry entry;
    enum tar_step step;
    while ((step = tar_parser_next(tar->parser, &header, &entry.damage)) == TAR_ENTRY) {
        const uint64_t left = lister->size - tar->position;
        const uint64_t stored_size =
            header.is_sparse ? header.padded_size : min_u64(header.size, header.padded_size);
        entry.name = header.name;
        entry.kind = header.kind;
        entry.target = header.target;
        entry.place = lister_place(lister, tar->position, min_u64(stored_size, left));
        if (stored_size > left)
            describe_cut_entry(&entry.damage, &header, left);
        entry.damage.offset = NO_OFFSET;
        if (header.is_sparse && !entry.damage.records &&
            lister_may_unpack(lister, &entry, header.size) &&
            !unpack_sparse(tar, header.size, &entry.place))
            return false;
        if (lister->error)
            return true;
        if (!lister_add(lister, &entry))
            return false;
        if (stored_size > left)
            return true;
        lister->listed_bytes = tar->position += min_u64(header.padded_size, left);
    }
    if (step == TAR_END && entry.damage.records) {
        *lister->damage = entry.damage;
        lister->damage->lost_bytes += lister->size - tar->position;
        lister->damage->stored_bytes = (double)lister->damage->lost_bytes;
    }
    return step == TAR_END || fail_memory(lister->err);
}

bool list_tar(struct lister *lister)
{
    struct tar_lister tar = {.lister = lister};
    tar.parser = tar_parser_open(read_next, &tar);
    const bool ok = tar.parser ? list_entries(&tar) : fail_memory(lister->err);
    tar_parser_close(tar.parser);
    return ok;
}
