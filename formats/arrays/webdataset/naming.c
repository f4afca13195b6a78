#include "formats/arrays/webdataset/webdataset.h"

#include <stdio.h>

#include "base/files.h"
#include "base/text.h"
#include "base/words.h"
#include "formats/codecs/image.h"

static bool is_metadata(const char *name)
{
    const size_t length = strcspn(name, "/");
    return length >= 4 && text_starts_with(name, "__") && text_starts_with(name + length - 2, "__");
}

size_t key_length(const char *name)
{
    const char *last = path_last_part(name);
    const char *dot = strchr(last, '.');
    if (!dot || is_metadata(name) || dot == name)
        return 0;
    /* A hidden file takes its folder for its key, unless the folder's name has a dot too. */
    for (const char *at = last - 1; dot == last && at > name && at[-1] != '/'; at--) {
        if (at[-1] == '.')
            return 0;
    }
    return (size_t)(dot - name);
}

bool is_resource_fork(const char *name)
{
    return text_starts_with(path_last_part(name), "._");
}

static enum content content_of(const char *extension)
{
    static const struct {
        enum content content;
        const char *extensions[6];
    } known[] = {
        {CONTENT_NUMBER, {".cls", ".cls2", ".index", ".inx", ".id"}},
        {CONTENT_TEXT, {".txt", ".text", ".transcript"}},
        {CONTENT_JSON, {".json", ".jsn"}},
        {CONTENT_NPY, {".npy"}},
        {CONTENT_PICKLE, {".pkl", ".pickle", ".pyd", ".pth"}},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (is_one_of_any_case(extension, known[i].extensions))
            return known[i].content;
    }
    return image_name_class(extension) == NOT_AN_IMAGE_NAME ? CONTENT_OPAQUE : CONTENT_IMAGE;
}

struct field_type type_of_field(const char *field)
{
    const bool is_gzipped = text_ends_with(field, ".gz");
    const size_t end = strlen(field) - (is_gzipped ? strlen(".gz") : 0);
    const char *dot = memrchr(field, '.', end);
    const char *start = dot ? dot + 1 : field;
    char extension[16];
    snprintf(extension, sizeof extension, ".%.*s", (int)(field + end - start), start);
    return (struct field_type){content_of(extension), is_gzipped, dot ? (size_t)(dot - field) : 0};
}
