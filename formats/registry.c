#include "formats/registry.h"

#include <strings.h>

#include "formats/arrays/family.h"
#include "formats/chess/chess.h"
#include "formats/chess/lc0/lc0.h"
#include "formats/common/file_names.h"
#include "formats/go/go.h"
#include "formats/shogi/shogi.h"

/* Each line names a `struct format`. Of two that are equally sure of a file, or that share an
 * extension, the earlier wins. */
/* clang-format off */
#define FORMATS(X) \
    X(hcpe_format) \
    X(psv_format) \
    X(hcp_format) \
    X(hcpe3_format) \
    X(pack_format) \
    X(csa_format) \
    X(kif_format) \
    X(usi_format) \
    X(plain_format) \
    X(chess_bin_format) \
    X(binpack_format) \
    X(chess_plain_format) \
    X(bullet_format) \
    X(bullet_text_format) \
    X(marlin_format) \
    X(viri_format) \
    X(pgn_format) \
    X(epd_format) \
    X(lc0_format) \
    X(tfrecord_format) \
    X(katago_format) \
    X(leelazero_format) \
    X(webdataset_format) \
    X(npy_format) \
    X(npz_format) \
    X(safetensors_format) \
    X(struct_format) \
    X(idx_format) \
    X(hdf5_format) \
    X(parquet_format) \
    X(arrow_format) \
    X(cifar10_format) \
    X(cifar100_format) \
    X(coco_format) \
    X(yolo_format) \
    X(voc_format) \
    X(images_format) \
    X(jsonl_format) \
    X(csv_format) \
    X(shogi_shard_format) \
    X(chess_shard_format) \
    X(lc0_shard_format) \
    X(array_shard_format)
/* clang-format on */

#define DECLARE(format_name) extern const struct format format_name;
#define ADDRESS_OF(format_name) &(format_name),

FORMATS(DECLARE)

const struct format *const all_formats[] = {FORMATS(ADDRESS_OF) NULL};

const struct family *const all_families[FAMILY_COUNT] = {&shogi_family, &chess_family, &lc0_family,
                                                         &array_family};

size_t family_index(const struct family *family)
{
    size_t index = 0;
    while (index + 1 < FAMILY_COUNT && all_families[index] != family)
        index++;
    return index;
}

const struct family *family_named(const char *name)
{
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (strcmp(all_families[i]->name, name) == 0)
            return all_families[i];
    }
    return NULL;
}

const struct format *format_named(const char *name)
{
    /* An extension is accepted as a format's name too, so that hcpe2 means hcpe. */
    for (const struct format *const *format = all_formats; *format; format++) {
        if (strcasecmp((*format)->name, name) == 0)
            return *format;
        for (const char *const *extension = (*format)->extensions; *extension; extension++) {
            if (strcasecmp(*extension + 1, name) == 0 && !file_name_is_vague(*extension))
                return *format;
        }
    }
    return NULL;
}

const struct known_schema *known_schema_named(const char *name)
{
    static const struct known_schema *const schemas[] = {&katago_known_schema,
                                                         &leelazero_known_schema};
    for (size_t i = 0; i < COUNT_OF(schemas); i++) {
        if (strcmp(schemas[i]->name, name) == 0)
            return schemas[i];
    }
    return NULL;
}
