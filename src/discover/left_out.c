#include "base/files.h"
#include "base/text.h"
#include "formats/codecs/image.h"
#include "formats/common/file_names.h"
#include "formats/common/splits.h"
#include "formats/io/name_words.h"
#include "src/discover/description.h"

static const struct file_type companion = {.use = USE_COMPANION};
static const struct file_type document = {.use = USE_DOCUMENT};
static const struct file_type class_list = {.kind = "lists of classes", .use = USE_DOCUMENT};
static const struct file_type unknown = {NULL, .use = USE_UNKNOWN,
                                         "of no format that shardvet knows"};
static const struct file_type table = {
    "tables", .use = USE_UNKNOWN,
    "a table that lists none of the files beside it; give it by itself", .may_be_labels = true};
static const struct file_type labels = {
    UNREAD_LABELS, .use = USE_DATA,
    "named like labels or annotations, in a form that shardvet cannot match with the records"};
static const struct file_type likely_labels = {
    UNREAD_LABELS, .use = USE_DATA, "probably the labels of the images, which have no others"};
const struct file_type stray_image_type = {
    "images", .use = USE_UNKNOWN,
    "an image outside the dataset's layout; give its folder by itself"};

bool is_named_as_weights(const char *path)
{
    return name_has_word(span_of_text(path),
                         WORDS("model", "models", "weights", "checkpoint", "checkpoints", "ckpt",
                               "epoch", "best", "optimizer", "adapter", "lora", "pretrained"));
}

bool is_named_as_checkpoint(const char *path)
{
    return text_ends_with(path, ".pth.tar") || text_ends_with(path, ".pt.tar");
}

bool is_named_as_log(const char *path)
{
    return strcasestr(path_last_part(path), "submission") ||
           name_has_word(span_of_text(path_last_part(path)),
                         WORDS("log", "logs", "history", "metrics", "progress", "loss", "losses",
                               "results", "predictions", "tfevents", "stdout", "stderr", "nohup",
                               "elo", "stats", "syslog", "findings", "rejects"));
}

static bool is_named_as_settings(const char *path)
{
    return name_has_word(path_stem(path),
                         WORDS("config", "configs", "params", "hparams", "args", "settings",
                               "options", "requirements", "makefile", "dockerfile", "thumbs",
                               "notes", "todo", "info", "infos", "state", "version", "checksums",
                               "md", "sha", "sums", "changelog", "sources"));
}

static bool is_named_as_document(const char *path)
{
    return name_has_word(path_stem(path),
                         WORDS("readme", "license", "licence", "licenses", "copying", "copyright",
                               "notice", "citation", "attribution", "authors", "terms")) ||
           word_is_one_of(span_of_text(path_last_part(path)), WORDS("data.yaml", "dataset.yaml"));
}

/* labels.txt names the classes if the labels themselves come from elsewhere. */
static bool is_named_as_class_list(const struct catalog *catalog, const char *path)
{
    struct buffer joined = {0};
    struct span name = path_stem(path), word;
    while (take_name_word(&name, &word))
        buffer_append(&joined, word.at, span_size(word));
    const char *text = buffer_text(&joined);
    const bool is_list =
        is_one_of_any_case(text,
                           WORDS("classes", "classnames", "classlist", "classdict", "classmap",
                                 "classmapping", "classindex", "categories", "labelmap",
                                 "labelnames", "labelcolors", "labelmapping", "id2label",
                                 "cattoname", "wnids", "words", "synsets", "synsetwords",
                                 "locsynsetmapping", "batchesmeta", "objectinfo150",
                                 "finelabelnames", "coarselabelnames", "labelnumtodiseasemap")) ||
        text_ends_with(path, ".names") ||
        (catalog->has_labels && is_one_of_any_case(path_last_part(path), WORDS("labels.txt")));
    buffer_free(&joined);
    return is_list;
}

static bool is_named_as_labels(struct span name)
{
    return name_has_word(name, WORDS("label", "labels", "annotation", "annotations", "annot", "ann",
                                     "anno", "annos", "gt", "groundtruth", "truth", "mask", "masks",
                                     "bbox", "bboxes", "boxes", "targets", "solution", "instances",
                                     "keypoints", "landmarks", "attr"));
}

/* An archive's top folder may be named after the task, so only the last two folders count. */
static bool lies_among_labels(const char *path)
{
    struct span folders = path_folders(path);
    for (int level = 0; level < 2 && span_size(folders) > 0; level++) {
        const uint8_t *slash = memrchr(folders.at, '/', span_size(folders) - 1);
        const struct span name = {slash ? slash + 1 : folders.at, folders.end};
        if (is_named_as_labels(name) && !name_has_word(name, WORDS("dataset", "data", "detection")))
            return true;
        folders.end = name.at;
    }
    return false;
}

static const struct file_type *classify_image(const char *path)
{
    if (name_has_word(span_of_text(path), EXTRAS_WORDS) ||
        name_has_word(span_of_text(path), WORDS("plot", "loss", "curve")))
        return &companion;
    return lies_among_labels(path) ? &labels : &stray_image_type;
}

/* A .pt file is a model, unless it is named or numbered like data. */
static bool is_weights(const char *path, const struct file_type *type)
{
    const struct span stem = path_stem(path);
    const bool is_named_as_data =
        split_of_path(path).text[0] || is_named_as_labels(stem) ||
        strspn((const char *)stem.at, "0123456789") == span_size(stem) ||
        name_has_word(span_of_text(path), WORDS("data", "dataset", "images", "features", "shard"));
    const bool may_be_weights = type
                                    ? type->may_be_weights
                                    : text_ends_with(path, ".bin") || text_ends_with(path, ".gz") ||
                                          is_format_of_weights(path);
    return (may_be_weights && is_named_as_weights(path)) || is_named_as_checkpoint(path) ||
           (type && strcmp(type->kind, "PyTorch") == 0 && !is_named_as_data);
}

const struct file_type *classify_left_out(const struct catalog *catalog, const struct entry *entry,
                                          const struct file_type *by_bytes)
{
    const char *path = entry->name;
    const struct file_type *type = file_type_of_name(path);
    const struct format *named = format_of_file_name(path);
    type = type ? type : by_bytes ? by_bytes : named && named->traits.is_incidental ? &table : NULL;
    /* An HDF5 file that is named as one, and is left out all the same, holds a model. */
    if (by_bytes && named && by_bytes->may_be_weights && is_format_of_weights(path))
        return &companion;
    const bool is_from_init =
        text_ends_with(path, ".baseline.json") || text_ends_with(path, ".classes.txt");
    if (entry->is_unwanted || is_from_init || (by_bytes && by_bytes->use == USE_COMPANION) ||
        is_litter(path) || is_weights(path, type) || (*path_last_part(path) == '.' && !type))
        return &companion;
    if (is_named_as_document(path) && !image_name_class(path) && (!type || type->use != USE_DATA))
        return &document;
    if (is_named_as_class_list(catalog, path))
        return &class_list;
    if (type && type->use == USE_COMPANION)
        return type;
    const bool may_be_text = !type || type->may_be_labels;
    if (image_name_class(path) && !type)
        return classify_image(path);
    if (may_be_text && (is_named_as_log(path) || is_named_as_settings(path)) &&
        !is_named_as_labels(path_stem(path)))
        return &companion;
    if (type && type->use == USE_DATA)
        return type;
    if (is_named_as_labels(path_stem(path)) || lies_among_labels(path))
        return &labels;
    if (entry->place.size == 0 && (type != &table || catalog->has_labels || !catalog->has_samples))
        return &companion;
    const bool may_be_labels = type ? type->may_be_labels : split_of_path(path).text[0] != '\0';
    return may_be_labels && catalog->has_samples && !catalog->has_labels ? &likely_labels
           : type                                                        ? type
                                                                         : &unknown;
}
