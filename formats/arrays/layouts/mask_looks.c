#include "formats/arrays/layouts/search.h"

#include "base/text.h"
#include "formats/codecs/image.h"

#define MAX_DECODED_FILE (16 * MIB)

enum {
    MAX_DECODED_FILES = 5,
};

enum look {
    LOOKS_BLANK, /* It is constant or damaged, and so says nothing. */
    LOOKS_LIKE_MASK,
    LOOKS_LIKE_PHOTO,
};

/* In a mask, most pixels equal their left neighbour. In a photo, noise makes most of them differ.
 */
static enum look look_of(const struct picture *picture)
{
    const size_t size = picture->channels * dtype_size(picture->dtype);
    const size_t count = picture->height * picture->width;
    size_t changes = 0;
    for (size_t i = 1; i < count; i++)
        changes += memcmp(picture->bytes + i * size, picture->bytes + (i - 1) * size, size) != 0;
    return changes == 0 ? LOOKS_BLANK : 6 * changes < count ? LOOKS_LIKE_MASK : LOOKS_LIKE_PHOTO;
}

static enum look look_at(struct search *search, const struct entry *entry)
{
    if (text_ends_with(entry->name, ".jpg") || text_ends_with(entry->name, ".jpeg"))
        return LOOKS_LIKE_PHOTO;
    struct image_decoder decoder = {0};
    struct buffer file = {0};
    struct image image = {0};
    const char *bytes = read_start(search, entry, MAX_DECODED_FILE, &file);
    search->failed = search->failed || !image_decode(&decoder, (const uint8_t *)bytes, file.size,
                                                     NULL, NEED_PIXELS, &image);
    const enum look look =
        !search->failed && image.picture.bytes ? look_of(&image.picture) : LOOKS_BLANK;
    image_decoder_free(&decoder);
    buffer_free(&file);
    return look;
}

bool files_look_like_masks(struct search *search, const struct buffer *entries)
{
    const size_t count = entries_count(entries);
    size_t masks = 0;
    search->failed |= entries->failed;
    for (size_t i = 0; i < count && !search->failed; i += step_for(count, MAX_DECODED_FILES)) {
        const enum look look = look_at(search, entries_at(entries, i));
        if (look == LOOKS_LIKE_PHOTO)
            return false;
        masks += look == LOOKS_LIKE_MASK;
    }
    return masks > 0;
}

bool folder_looks_like_masks(struct search *search, const struct folder *folder)
{
    struct buffer entries = {0};
    for (size_t i = folder->first; i < folder->end; i++) {
        if (search->is_sample[i])
            entries_add(&entries, catalog_at(search->catalog, i));
    }
    const bool answer = files_look_like_masks(search, &entries);
    buffer_free(&entries);
    return answer;
}
