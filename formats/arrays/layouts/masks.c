/* The layout `masks`: each sample has a mask. This file finds the masks, where --masks says, or by
 * the names of their folders or files, or by their looks. */
#include "formats/arrays/layouts/search.h"

#include "base/files.h"
#include "base/text.h"
#include "formats/codecs/image.h"
#include "formats/io/file_types.h"

enum {
    MAX_UNNAMED_FOLDERS = 3, /* More folders than this, none named like masks, are classes. */
};

static bool may_be_mask(const struct entry *entry)
{
    return entry->kind == ENTRY_FILE && !is_litter(entry->name) &&
           *path_last_part(entry->name) != '.' &&
           !(entry->damage && entry->damage->rule == RULE_UNSAFE_NAME) &&
           (image_name_class(entry->name) || text_ends_with(entry->name, ".npy"));
}

static void add_mask(struct masks *masks, struct entry *entry, struct span name)
{
    buffer_append(&masks->items, &(struct mask){entry, name}, sizeof(struct mask));
}

/* Masks that the options give. */

/* Returns the path of the masks within their catalog. Their folder may lie among the images, on
 * disk or in their archive. */
static const char *locate_folder(struct search *search, struct masks *masks)
{
    struct catalog *own = search->catalog, *apart = search->gathering->masks;
    const char *given = search->options->masks;
    if (!apart)
        return arena_copy(&own->texts, given, strlen(given) - text_ends_with(given, "/"));
    const struct entry *root = catalog_count(apart) ? catalog_at(apart, 0) : NULL;
    const struct entry *inside = root ? catalog_find_folder(own, root->device, root->inode) : NULL;
    masks->catalog = inside ? own : apart;
    /* One of the last two parts may name a split, as in data/train/masks or masks/train. */
    const char *end = given + strlen(given) - text_ends_with(given, "/"), *at = end;
    for (int slashes = 0; at > given && slashes < 2; at--)
        slashes += at[-1] == '/';
    masks->split = meaning_of(span_of(at, (size_t)(end - at))).split;
    return inside ? inside->name : "";
}

/* Returns the name without the masks' folder, which may lie at any depth if `is_anywhere`. Returns
 * NULL for a file that is not in that folder. */
static const char *name_within(struct search *search, const char *folder, const char *name,
                               bool is_anywhere)
{
    const size_t length = strlen(folder);
    const char *at = name;
    while (length > 0 && !(strncmp(at, folder, length) == 0 && at[length] == '/')) {
        if (!is_anywhere || !strchr(at, '/'))
            return NULL;
        at = strchr(at, '/') + 1;
    }
    struct buffer rest = {0};
    buffer_printf(&rest, "%.*s%s", (int)(at - name), name, at + length + (length > 0));
    return move_to_arena(search, &rest);
}

static void list_stated_masks(struct search *search, struct masks *masks)
{
    static const struct file_type other_ending = {.use = USE_COMPANION};
    static const struct file_type other_image = {
        "other images", .use = USE_UNKNOWN,
        "an image whose name does not end as --image-suffix says"};
    const struct array_options *options = search->options;
    const char *folder = locate_folder(search, masks);
    const bool is_among_samples = masks->catalog == search->catalog;
    const bool is_shared = is_among_samples && folder && !*folder;
    const char *suffix = options->mask_suffix ? options->mask_suffix : is_shared ? ".png" : NULL;
    for (size_t i = 0; folder && i < catalog_count(masks->catalog); i++) {
        struct entry *entry = catalog_at(masks->catalog, i);
        const char *name = may_be_mask(entry)
                               ? name_within(search, folder, entry->name, !search->gathering->masks)
                               : NULL;
        const struct span stem = name && *name ? without_suffix(name, suffix) : span_of_text("");
        if (span_size(stem) > 0)
            add_mask(masks, entry, stem);
        else if (name && !is_shared)
            entry->left_as = &other_ending;
    }
    for (size_t i = 0; i < mask_count(masks); i++)
        mask_at(masks, i)->entry->is_taken = is_among_samples;
    for (size_t i = 0; i < catalog_count(search->catalog); i++) {
        struct entry *entry = catalog_at(search->catalog, i);
        search->is_sample[i] &= is_free_file(entry);
        if (search->is_sample[i] &&
            !span_size(without_suffix(entry->name, options->image_suffix))) {
            entry->left_as = &other_image;
            search->is_sample[i] = false;
        }
    }
}

/* Masks that are guessed. */

struct guess {
    struct search *search;
    struct masks *masks;
    /* The first folder of masks that lies beside one named like images, and that folder. */
    struct folder named_images, named_masks;
    bool needs_look; /* The names alone do not show that the files are masks. */
};

static void take_mask(struct guess *guess, size_t index)
{
    struct entry *entry = catalog_at(guess->search->catalog, index);
    guess->search->is_sample[index] = false;
    if (is_free_file(entry) && may_be_mask(entry))
        add_mask(guess->masks, entry, path_without_extension(entry->name));
}

static bool holds_masks(const struct search *search, const struct folder *folder)
{
    size_t i = folder->first;
    while (i < folder->end && !may_be_mask(catalog_at(search->catalog, i)))
        i++;
    return i < folder->end;
}

/* Finds masks that lie among their samples, as x_mask.png or x.png does beside x.jpg. */
static void take_masks_by_name(struct guess *guess, const struct folder *folder)
{
    struct search *search = guess->search;
    struct buffer found = {0};
    bool needs_look = false;
    size_t files = 0;
    for (size_t i = folder->first; i < folder->end; i++) {
        const struct entry *entry = catalog_at(search->catalog, i);
        if (!search->is_sample[i] || strchr(entry->name + folder->length, '/'))
            continue;
        files++;
        const unsigned parts = meaning_of(path_stem(entry->name)).parts;
        if (parts & (NAMES_MASKS | NAMES_TARGETS) ||
            (text_ends_with(entry->name, ".png") && sample_of_same_name(search, i))) {
            buffer_append(&found, &i, sizeof i);
            needs_look |= !(parts & NAMES_MASKS);
        }
    }
    const size_t count = BUFFER_COUNT(&found, size_t);
    for (size_t i = 0; 4 * count >= files && 4 * count <= 3 * files && i < count; i++) {
        take_mask(guess, BUFFER_ITEMS(&found, size_t)[i]);
        guess->needs_look |= needs_look;
    }
    search->failed |= found.failed;
    buffer_free(&found);
}

/* Returns the only folder whose files look like masks, or NULL. */
static const struct folder *find_by_look(struct search *search, const struct buffer *children)
{
    const struct folder *found = NULL;
    size_t filled = 0;
    for (size_t i = 0; i < folder_count(children); i++)
        filled += folder_at(children, i)->samples > 0;
    for (size_t i = 0; filled > 1 && filled <= MAX_UNNAMED_FOLDERS && i < folder_count(children);
         i++) {
        const struct folder *child = folder_at(children, i);
        if (search->has_array_samples || !folder_looks_like_masks(search, child))
            continue;
        if (found)
            return NULL;
        found = child;
    }
    return found;
}

static bool is_named_as_masks(const struct search *search, const struct folder *folder)
{
    const unsigned parts = meaning_of(folder_name(folder)).parts;
    return (parts & NAMES_MASKS || (parts & NAMES_TARGETS && !(parts & NAMES_IMAGES))) &&
           holds_masks(search, folder);
}

/* DRIVE has 1st_manual and mask beside its images, and only the first holds the labels. */
static void refuse_two_kinds(struct search *search, const struct buffer *children)
{
    const struct folder *first = NULL;
    for (size_t i = 0; i < folder_count(children); i++) {
        const struct folder *child = folder_at(children, i);
        if (child->samples == 0 || !is_named_as_masks(search, child) ||
            meaning_of(folder_name(child)).split || !folder_looks_like_masks(search, child))
            continue;
        if (first)
            search_refuse(search,
                          "both %.*s and %.*s seem to hold masks; leave one out with --exclude",
                          FOLDER_PATH(first), FOLDER_PATH(child));
        first = child;
    }
}

/* Change detection has two images for each mask, in folders such as A and B. */
static void refuse_two_images(struct search *search, const struct buffer *children)
{
    struct buffer others = {0};
    const struct folder *masks = NULL;
    for (size_t i = 0; i < folder_count(children); i++) {
        const struct folder *child = folder_at(children, i);
        if (is_named_as_masks(search, child))
            masks = child;
        else if (child->samples > 0 && !meaning_of(folder_name(child)).split)
            buffer_append(&others, child, sizeof *child);
    }
    if (masks && holds_pairs(search, &others) && folder_looks_like_masks(search, masks))
        search_refuse(search,
                      "the masks in %.*s fit the images of both %.*s and %.*s; leave one of these "
                      "out with --exclude",
                      FOLDER_PATH(masks), FOLDER_PATH(folder_at(&others, 0)),
                      FOLDER_PATH(folder_at(&others, 1)));
    search->failed |= others.failed;
    buffer_free(&others);
}

static void take_masks_in(struct guess *guess, const struct folder *folder, int depth)
{
    struct search *search = guess->search;
    struct buffer children = {0};
    const struct folder *images = NULL;
    size_t named = 0, others = folder->own_samples > 0;
    bool is_beside_split = false;
    list_children(search, folder, &children);
    for (size_t i = 0; i < folder_count(&children); i++) {
        const struct folder *child = folder_at(&children, i);
        const struct name_meaning meaning = meaning_of(folder_name(child));
        const bool is_named = is_named_as_masks(search, child);
        named += is_named;
        others += !is_named && child->samples > 0;
        images = !is_named && child->samples && meaning.parts & NAMES_IMAGES ? child : images;
        is_beside_split |= !is_named && child->samples && meaning.split;
    }
    if (images)
        refuse_two_kinds(search, &children);
    if (named == 1 && others == 2)
        refuse_two_images(search, &children);
    const struct folder *looking = named ? NULL : find_by_look(search, &children);
    for (size_t i = 0; i < folder_count(&children) && !search->failed; i++) {
        const struct folder *child = folder_at(&children, i);
        const struct name_meaning meaning = meaning_of(folder_name(child));
        if (child == looking || (others > 0 && is_named_as_masks(search, child))) {
            /* Both of "face_images" and "face_mask" may be classes. */
            const bool has_other_words =
                images && meaning_of(folder_name(images)).parts & meaning.parts & NAMES_OTHER;
            const bool is_plain =
                (images || is_beside_split) && meaning.parts & NAMES_MASKS && !has_other_words;
            if (images && !guess->named_masks.path) {
                guess->named_images = *images;
                guess->named_masks = *child;
            }
            guess->needs_look |= !is_plain;
            for (size_t j = child->first; j < child->end; j++)
                take_mask(guess, j);
        } else if (named && images && !meaning.split && !(meaning.parts & NAMES_IMAGES)) {
            leave_out_folder(search, child);
        } else if (child->samples > 0 && depth < MAX_LAYOUT_DEPTH) {
            take_masks_in(guess, child, depth + 1);
        }
    }
    /* An image that lies beside the folders of images and masks is a cover or a plot. */
    for (size_t i = folder->first; named && images && i < folder->end; i++)
        search->is_sample[i] &=
            strchr(catalog_at(search->catalog, i)->name + folder->length, '/') != NULL;
    if (!named && folder->own_samples > 1)
        take_masks_by_name(guess, folder);
    buffer_free(&children);
}

static bool guess_holds(struct guess *guess)
{
    struct search *search = guess->search;
    const struct masks *masks = guess->masks;
    struct buffer entries = {0};
    for (size_t i = 0; i < mask_count(masks); i++)
        entries_add(&entries, mask_at(masks, i)->entry);
    const bool are_masks = !guess->needs_look || is_stated(search, LAYOUT_MASKS) ||
                           text_ends_with(mask_at(masks, 0)->entry->name, ".npy") ||
                           files_look_like_masks(search, &entries);
    buffer_free(&entries);
    if (!are_masks)
        return false;
    const size_t pairs = pair_masks(search, guess->masks);
    if (2 * pairs < mask_count(masks) && guess->named_masks.path)
        search_refuse(search,
                      "%.*s seems to hold masks, but only %s of %s masks match one file of %.*s by "
                      "name; say where they are and how the names end with --masks, --image-suffix "
                      "and --mask-suffix, or pass --label none to read all as images",
                      FOLDER_PATH(&guess->named_masks), grouped(pairs).text,
                      grouped(mask_count(masks)).text, FOLDER_PATH(&guess->named_images));
    return 2 * pairs >= mask_count(masks);
}

static bool guess_masks(struct search *search, struct masks *masks)
{
    const size_t count = catalog_count(search->catalog);
    bool *before = arena_allocate(&search->catalog->texts, count);
    if (!before)
        return false;
    memcpy(before, search->is_sample, count);
    struct guess guess = {.search = search, .masks = masks};
    const struct folder root = folder_root(search);
    masks->is_guessed = true;
    if (root.samples > 0)
        take_masks_in(&guess, &root, 0);
    const bool holds = mask_count(masks) > 0 && guess_holds(&guess);
    for (size_t i = 0; i < mask_count(masks); i++) {
        mask_at(masks, i)->entry->is_taken = holds;
        mask_at(masks, i)->entry->is_claimed &= holds;
    }
    if (!holds)
        memcpy(search->is_sample, before, count);
    return holds;
}

bool find_masks(struct search *search)
{
    struct masks *masks = search->masks = calloc(1, sizeof *masks);
    if (masks)
        masks->of_sample =
            (struct entry **)calloc(catalog_count(search->catalog) + 1, sizeof(void *));
    search->failed |= !masks || !masks->of_sample;
    if (search->failed) {
        masks_free(search);
        return false;
    }
    masks->catalog = search->catalog;
    if (search->options->masks) {
        list_stated_masks(search, masks);
        pair_masks(search, masks);
    }
    const bool is_found =
        search->options->masks ? folder_root(search).samples > 0 : guess_masks(search, masks);
    search->failed |= masks->items.failed;
    search->gathering->layouts |= is_found ? LAYOUT_BIT(LAYOUT_MASKS) : 0;
    if (!is_found)
        masks_free(search);
    return is_found;
}

void masks_free(struct search *search)
{
    if (search->masks) {
        buffer_free(&search->masks->items);
        free((void *)search->masks->of_sample);
    }
    free(search->masks);
    search->masks = NULL;
}
