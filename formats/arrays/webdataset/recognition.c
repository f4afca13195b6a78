/* Tells a WebDataset shard from other tars, by its name and those of its first members. */
#include <ctype.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/webdataset/webdataset.h"
#include "formats/common/file_names.h"
#include "formats/common/lines.h"

#define DIGITS "0123456789"

enum {
    OWNER_OFFSET = 265,
    MAX_LEADING_BLOCKS = 4,
    /* With this many keys, the names are unlikely to be those of splits. */
    MANY_KEYS = 5,
    /* Chunks of rows are numbered with fewer digits than samples are. */
    SAMPLE_DIGITS = 5,
};

/* How the names are read. */
struct reading {
    bool is_whole; /* All members are in view. */
    bool has_shard_name;
    bool has_boxes;  /* Its text files are YOLO's labels. */
    bool keeps_dots; /* A key runs to the last dot, as its writer may have meant it to. */
};

struct evidence {
    size_t members, data_files, classes;
    size_t in_samples, samples; /* These count only the keys that have several fields. */
    size_t lone_fields;         /* The members that would each be a sample of one field. */
    bool has_telling_key;
};

/* True for a file that is a whole dataset, not a field. Arrays may be either, and give false. */
static bool is_data_file(const char *name, struct field_type type)
{
    const bool is_idx = strstr(name, "ubyte") != NULL;
    return type.content == CONTENT_OPAQUE && !text_ends_with(name, ".npz") &&
           (format_of_file_name(name) || file_name_suggests_archive(name) || is_idx);
}

static bool is_numbered(const char *name, size_t key_size)
{
    const char *last = path_last_part(name);
    return strcspn(last, DIGITS) < (size_t)(name + key_size - last);
}

/* 000123.x.npy is one sample's array, whereas part-3.x.npy may be many samples'. */
static bool is_serial_number(const char *name)
{
    const char *last = path_last_part(name);
    last += text_starts_with(last, "sample") ? strcspn(last, DIGITS ".") : 0;
    return strspn(last, DIGITS) == strcspn(last, ".") && isdigit((unsigned char)last[0]);
}

static size_t key_size_of(const char *name, const struct reading *reading)
{
    const size_t size = key_length(name);
    const size_t rest = reading->keeps_dots ? type_of_field(name + size + 1).prefix_length : 0;
    return rest ? size + 1 + rest : size;
}

/* Class folders and detection datasets often hold an annotation or a caption beside each image. */
static bool is_sidecar(const char *name, const struct reading *reading)
{
    const char *last = path_last_part(name);
    const char *folder = last > name ? last - 1 : name;
    while (folder > name && folder[-1] != '/')
        folder--;
    const bool is_in_named_folder = last > name && isalpha((unsigned char)folder[0]);
    if (text_ends_with(name, ".xml"))
        return is_in_named_folder || !reading->has_shard_name;
    return (text_ends_with(name, ".txt") || text_ends_with(name, ".xmp") ||
            text_ends_with(name, ".caption")) &&
           (is_in_named_folder || (reading->has_boxes && !reading->has_shard_name));
}

/* Images alone are usually a folder, and a .npy file is usually many records. */
static bool is_lone_field(const char *name, struct field_type type, const struct reading *reading)
{
    const char *last = path_last_part(name);
    const bool is_flat = last == name || (last == name + 2 && name[0] == '.');
    if (type.content == CONTENT_IMAGE)
        return is_flat && reading->has_shard_name;
    if (type.content == CONTENT_NPY)
        return is_flat && is_serial_number(name) &&
               (reading->has_shard_name || strcspn(last, ".") >= SAMPLE_DIGITS);
    /* A folder of annotations may come before its folder of images. */
    return (type.content == CONTENT_TEXT || type.content == CONTENT_JSON) &&
           is_numbered(name, key_length(name)) &&
           (!reading->has_boxes || reading->has_shard_name) &&
           (reading->is_whole || type.is_gzipped || is_flat);
}

/* Adds the evidence of the members from `first` to `end`, which have the same key. */
static void weigh_key(const struct buffer *names, size_t first, size_t end,
                      const struct reading *reading, struct evidence *evidence)
{
    const size_t key_size = key_size_of(strings_get(names, first), reading);
    const bool has_number = is_numbered(strings_get(names, first), key_size);
    size_t fields = 0;
    bool has_image = false;
    bool may_be_dataset = false;
    for (size_t i = first; i < end; i++) {
        const char *name = strings_get(names, i);
        const char *field = name + key_size + 1;
        const struct field_type type = type_of_field(field);
        /* Neither cat.1.jpg nor Roboflow's cat.rf.HASH.jpg is a field of "cat". */
        const bool is_field = !is_data_file(name, type) && !isdigit((unsigned char)field[0]) &&
                              !text_starts_with(field, "rf.");
        evidence->data_files += is_data_file(name, type);
        evidence->classes += text_ends_with(name, ".cls") && has_number;
        evidence->lone_fields += is_lone_field(name, type, reading);
        fields += is_field && !is_sidecar(name, reading) &&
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
    evidence->has_telling_key |= has_image || (has_number && !may_be_dataset);
}

static bool have_same_key(const char *a, const char *b, const struct reading *reading)
{
    const size_t size = key_size_of(a, reading);
    return size == key_size_of(b, reading) && memcmp(a, b, size) == 0;
}

/* True for train-000003.tar, shard_7.tar and 00012.tar, but not for a class's n01440764.tar. */
static bool is_shard_name(const char *path)
{
    const char *name = path_last_part(path);
    const size_t end = archive_name_stem(name);
    size_t start = end;
    while (start > 0 && is_digit(name[start - 1]))
        start--;
    if (start == end || strcasestr(name, "class"))
        return false;
    if (start == 0)
        return end >= SAMPLE_DIGITS && name[0] == '0';
    const bool is_padded = end - start >= 3 && name[start] == '0';
    return strcasestr(name, "shard") ||
           (strchr("-_.", name[start - 1]) && (is_padded || split_in_name(name, NULL).text[0]));
}

/* True for a class and four fractions, with which a file of YOLO's labels starts. */
static bool starts_with_box(struct span text)
{
    int64_t number;
    bool has_fraction = false;
    if (!is_digit(span_byte(text, 0)) || !read_integer(take_word(&text), &number))
        return false;
    for (int i = 0; i < 4; i++) {
        const struct span word = take_word(&text);
        if (!span_starts(word, "0") && !span_starts(word, "1"))
            return false;
        has_fraction |= span_starts(word, "0.");
    }
    return has_fraction;
}

/* A member's content starts at a block, straight after its header. */
static bool has_boxes(const struct probe_data *data)
{
    for (size_t at = TAR_BLOCK; at + TAR_BLOCK <= data->size; at += TAR_BLOCK) {
        if (starts_with_box(span_of(data->head + at, TAR_BLOCK)) &&
            starts_tar(data->head + at - TAR_BLOCK, TAR_BLOCK))
            return true;
    }
    return false;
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
           seen->lone_fields == seen->members;
}

static bool look_like_samples(const struct buffer *names, const struct reading *reading,
                              bool is_signed)
{
    struct evidence evidence = {0};
    for (size_t first = 0, end = 0; first < strings_count(names); first = end) {
        while (end < strings_count(names) &&
               have_same_key(strings_get(names, first), strings_get(names, end), reading))
            end++;
        weigh_key(names, first, end, reading, &evidence);
    }
    return is_convincing(&evidence, is_signed);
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
    struct reading reading = {.is_whole = data->is_whole,
                              .has_shard_name = is_shard_name(data->name),
                              .has_boxes = strings_count(&names) > 0 && has_boxes(data)};
    bool is_shard = look_like_samples(&names, &reading, has_writers_signature(data));
    /* A shard with dots in its keys is read as one too, so that the reader reports them. */
    reading.keeps_dots = true;
    is_shard = is_shard || look_like_samples(&names, &reading, false);
    strings_free(&all);
    strings_free(&names);
    return is_shard ? PROBE_SURE : PROBE_NONE;
}
