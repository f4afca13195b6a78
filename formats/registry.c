#include "formats/registry.h"

#include <strings.h>

#include "formats/arrays/cifar/cifar.h"
#include "formats/arrays/csv/tables.h"
#include "formats/arrays/family.h"
#include "formats/arrays/layouts/image_folder.h"
#include "formats/arrays/npy/columns.h"
#include "formats/arrays/tfrecord/tfrecord.h"
#include "formats/arrays/webdataset/webdataset.h"
#include "formats/chess/chess.h"
#include "formats/chess/lc0/lc0.h"
#include "formats/common/file_names.h"
#include "formats/go/go.h"
#include "formats/shogi/games/format.h"
#include "formats/shogi/shogi.h"

const struct format *const all_formats[] = {
    &hcpe_format,
    &psv_format,
    &hcp_format,
    &hcpe3_format,
    &pack_format,
    &csa_format,
    &usi_format,
    &plain_format,
    &chess_bin_format,
    &binpack_format,
    &chess_plain_format,
    &bullet_format,
    &bullet_text_format,
    &lc0_format,
    &tfrecord_format,
    &katago_format,
    &leelazero_format,
    &webdataset_format,
    &npy_format,
    &npz_format,
    &safetensors_format,
    &idx_format,
    &cifar10_format,
    &cifar100_format,
    &images_format,
    &csv_format,
    &shogi_shard_format,
    &chess_shard_format,
    &lc0_shard_format,
    &array_shard_format,
    NULL,
};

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
    /* A format also answers to its extensions, which is how hcpe2 is hcpe. */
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
    static const struct known_schema *const domains[] = {&katago_known_schema,
                                                         &leelazero_known_schema};
    for (size_t i = 0; i < COUNT_OF(domains); i++) {
        if (strcmp(domains[i]->name, name) == 0)
            return domains[i];
    }
    return NULL;
}
