/* Tells a WebDataset shard from other tars, by the names of its first members. */
#include <ctype.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/webdataset/webdataset.h"
#include "formats/common/file_names.h"

enum {
    OWNER_OFFSET = 265,
    MAX_LEADING_BLOCKS = 4,
    /* With this many keys, the names are unlikely to be those of splits. */
    MANY_KEYS = 5,
};

struct evidence {
    size_t members, data_files, classes;
    size_t in_samples, samples; /* These count only the keys that have several fields. */
    size_t lone_texts;
    bool has_telling_key;
};

/* True for a file that is a whole dataset, not a field. Arrays may be either, and give false. */
static bool is_data_file(const char *name, struct field_type type)
{
    const bool is_idx = strstr(name, "ubyte") != NULL;
    return type.content == CONTENT_OPAQUE && !text_ends_with(name, ".npz") &&
           (format_of_file_name(name) || file_name_suggests_archive(name) || is_idx);
}

static bool is_numbered(const char *name)
{
    const char *last = path_last_part(name);
    return strcspn(last, "0123456789") < strcspn(last, ".");
}

/* 000123.x.npy is one sample's array, whereas part-3.x.npy may be many samples'. */
static bool is_serial_number(const char *name)
{
    const char *last = path_last_part(name);
    last += text_starts_with(last, "sample") ? strcspn(last, "0123456789.") : 0;
    return strspn(last, "0123456789") == strcspn(last, ".") && isdigit((unsigned char)last[0]);
}

/* Class folders often hold an annotation or a caption beside each image. */
static bool is_sidecar(const char *name)
{
    const char *last = path_last_part(name);
    const char *folder = last > name ? last - 1 : name;
    while (folder > name && folder[-1] != '/')
        folder--;
    return last > name && isalpha((unsigned char)folder[0]) &&
           (text_ends_with(name, ".xml") || text_ends_with(name, ".txt"));
}

/* Adds the evidence of the members from `first` to `end`, which have the same key. */
static void weigh_key(const struct buffer *names, size_t first, size_t end, bool is_whole,
                      struct evidence *evidence)
{
    size_t fields = 0;
    bool has_image = false;
    bool may_be_dataset = false;
    for (size_t i = first; i < end; i++) {
        const char *name = strings_get(names, i);
        const char *field = name + key_length(name) + 1;
        const struct field_type type = type_of_field(field);
        /* Neither cat.1.jpg nor Roboflow's cat.rf.HASH.jpg is a field of "cat". */
        const bool is_field = !is_data_file(name, type) && !isdigit((unsigned char)field[0]) &&
                              !text_starts_with(field, "rf.");
        const bool is_text = type.content == CONTENT_TEXT || type.content == CONTENT_JSON;
        evidence->data_files += is_data_file(name, type);
        evidence->classes += text_ends_with(name, ".cls") && is_numbered(name);
        /* A folder of annotations may come before its folder of images. */
        evidence->lone_texts +=
            is_text && is_numbered(name) && (is_whole || type.is_gzipped || !strchr(name, '/'));
        fields += is_field && !is_sidecar(name) &&
                  (i == first || strcmp(name, strings_get(names, i - 1)) != 0);
        may_be_dataset |= (type.content == CONTENT_NPY && !is_serial_number(name)) ||
                          text_ends_with(name, ".npz");
        has_image |= is_field && (type.content == CONTENT_IMAGE || type.content == CONTENT_NUMBER);
    }
    evidence->members += end - first;
    if (fields < 2)
        return;
    evidence->samples++;
    evidence->in_samples += fields;
    evidence->has_telling_key |=
        has_image || (is_numbered(strings_get(names, first)) && !may_be_dataset);
}

static bool have_same_key(const char *a, const char *b)
{
    return key_length(a) == key_length(b) && memcmp(a, b, key_length(a)) == 0;
}

/* The webdataset library sets each member's owner, which helps if only one header is in view. */
static bool has_writers_signature(const struct probe_data *data)
{
    static const char owner[] = "bigdata";
    for (size_t at = 0; at < MAX_LEADING_BLOCKS * TAR_BLOCK && at + TAR_BLOCK <= data->size;
         at += TAR_BLOCK) {
        const uint8_t *block = data->head + at;
        if (starts_tar(block, TAR_BLOCK) && memcmp(block + OWNER_OFFSET, owner, sizeof owner) == 0)
            return true;
    }
    return false;
}

static bool is_convincing(const struct evidence *seen, bool is_signed)
{
    if (seen->members == 0 || 2 * seen->data_files > seen->members)
        return false;
    const bool has_samples = 2 * seen->in_samples >= seen->members &&
                             (seen->has_telling_key || seen->samples >= MANY_KEYS);
    return is_signed || has_samples || 4 * seen->classes >= seen->members ||
           seen->lone_texts == seen->members;
}

enum probe_score probe_webdataset(const struct probe_data *data)
{
    struct buffer all = {0};
    struct buffer names = {0};
    tar_names_in(data->head, data->size, &all);
    for (size_t i = 0; i < strings_count(&all); i++) {
        const char *name = strings_get(&all, i);
        if (key_length(name) && path_last_part(name)[0] != '.')
            strings_add(&names, name);
    }
    strings_sort(&names);
    struct evidence evidence = {0};
    for (size_t first = 0, end = 0; first < strings_count(&names); first = end) {
        while (end < strings_count(&names) &&
               have_same_key(strings_get(&names, first), strings_get(&names, end)))
            end++;
        weigh_key(&names, first, end, data->is_whole, &evidence);
    }
    strings_free(&all);
    strings_free(&names);
    return is_convincing(&evidence, has_writers_signature(data)) ? PROBE_SURE : PROBE_NONE;
}
