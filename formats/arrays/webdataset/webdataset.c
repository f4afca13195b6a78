#include "formats/arrays/webdataset/webdataset.h"

#include "formats/arrays/family.h"
#include "formats/arrays/webdataset/decoding.h"
#include "formats/arrays/webdataset/gathering.h"
#include "formats/arrays/webdataset/naming.h"

struct webdataset_reader {
    struct sample_reader base;
    struct gatherer gatherer;
    struct conventions conventions;
};

static bool frame(struct sample_reader *base, struct record_chunk *chunk, struct error *err)
{
    return gather_sample(&((struct webdataset_reader *)base)->gatherer, base, chunk, err);
}

static void configure(struct sample_reader *base, const struct sample *samples, size_t count)
{
    ((struct webdataset_reader *)base)->conventions = find_conventions(samples, count);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < item_count(&samples[i]); j++) {
            if (!item_at(&samples[i], j)->is_unchecked)
                continue;
            add_whole_finding(&base->base.notices, RULE_UNCHECKED,
                              "\"%s\" is no array of plain numbers, so its values are not checked",
                              item_name(item_at(&samples[i], j)).text);
            return;
        }
    }
}

static void parse(const struct sample_reader *base, struct framed record, struct sample *sample)
{
    parse_members(record, &((const struct webdataset_reader *)base)->conventions, sample);
}

static void free_gatherer(struct sample_reader *base)
{
    gatherer_free(&((struct webdataset_reader *)base)->gatherer);
}

static bool open_webdataset(const struct opening *opening, struct reader **reader,
                            struct damage *damage, struct error *err)
{
    static const struct sample_methods methods = {
        .reader_size = sizeof(struct webdataset_reader),
        .has_keys = true,
        .frame = frame,
        .configure = configure,
        .parse = parse,
        .free = free_gatherer,
    };
    (void)damage;
    return sample_reader_open(&methods, opening, reader, err);
}

const struct format webdataset_format = {
    .name = "webdataset",
    .summary = "a tar in which adjacent files with one key make a sample",
    .extensions = (const char *const[]){".tar", ".tgz", NULL},
    .family = &array_family,
    .traits = {.is_archive = true},
    .probe = probe_webdataset,
    .open = open_webdataset,
    .records = &array_record_ops,
    .write =
        &(const struct write_ops){.open_writer = sample_writer_open, .final_zeros = 2 * TAR_BLOCK},
    .priv = &(const struct array_format){.format_group = "webdataset", .pack = pack_samples},
};
