#include "formats/arrays/webdataset/webdataset.h"

#include "formats/arrays/export/writer.h"

static bool open_webdataset(const struct opening *opening, struct reader **reader,
                            struct damage *damage, struct error *err)
{
    static const struct sample_methods methods = {
        .reader_size = sizeof(struct webdataset_reader),
        .has_keys = true,
        .frame = gather_sample,
        .inference.choose_conventions = choose_conventions,
        .parse = parse_members,
        .free = free_gatherer,
        .ranges = &tar_range_ops,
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
    .write = &(const struct write_ops){.open_writer = sample_writer_open,
                                       .export = &webdataset_export_format,
                                       .final_zeros = 2 * TAR_BLOCK},
    .priv = &(const struct array_format){.format_group = "webdataset",
                                         .has_samples = true,
                                         .pack = pack_samples},
};
