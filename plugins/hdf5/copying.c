/* Writes a copy of a file with its groups, links and attributes, as a plan says. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "plugins/hdf5/plugin.h"

#define HAS_REFERENCES "it has references between its objects, which a copy would break"

struct copier {
    hid_t output;
    const char *plan;
    void *shared_objects; /* A tree of the objects that have several links. */
};

struct shared_object {
    haddr_t address;
    char path[];
};

static int compare_objects(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(haddr_t));
}

static const struct hdf5_change *find_change(const char *plan, const char *path)
{
    const struct hdf5_change *changes = (const void *)(plan + sizeof(uint64_t));
    for (uint64_t low = 0, high = *(const uint64_t *)(const void *)plan; low < high;) {
        const uint64_t middle = (low + high) / 2;
        const int order = strcmp(path, plan + changes[middle].path);
        if (order == 0)
            return &changes[middle];
        low = order > 0 ? middle + 1 : low;
        high = order > 0 ? high : middle;
    }
    return NULL;
}

static herr_t copy_attribute(hid_t from, const char *name, const H5A_info_t *info, void *to)
{
    (void)info;
    const hid_t source = H5Aopen(from, name, H5P_DEFAULT), stored_type = H5Aget_type(source);
    const hid_t type = H5Tcopy(stored_type), space = H5Aget_space(source);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    void *bytes = count < 0 ? NULL : calloc((size_t)count + 1, H5Tget_size(type));
    bool is_copied = bytes && (H5Tdetect_class(type, H5T_REFERENCE) <= 0 || refuse(HAS_REFERENCES));
    if (is_copied && to) {
        const hid_t copy = H5Acreate2(*(hid_t *)to, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
        is_copied = H5Aread(source, type, bytes) >= 0 && H5Awrite(copy, type, bytes) >= 0;
        H5Dvlen_reclaim(type, space, H5P_DEFAULT, bytes);
        H5Aclose(copy);
    }
    free(bytes);
    H5Sclose(space);
    H5Tclose(type);
    H5Tclose(stored_type);
    H5Aclose(source);
    return is_copied ? 0 : -1;
}

/* If `to` is NULL, it only makes sure that they can be copied. */
static bool copy_attributes(hid_t from, hid_t *to)
{
    return H5Aiterate2(from, H5_INDEX_NAME, H5_ITER_INC, NULL, copy_attribute, to) >= 0;
}

static bool lacks_references(hid_t object)
{
    if (H5Iget_type(object) != H5I_DATASET)
        return true;
    const hid_t type = H5Dget_type(object);
    const bool has_some = H5Tdetect_class(type, H5T_REFERENCE) > 0;
    H5Tclose(type);
    return !has_some || refuse(HAS_REFERENCES);
}

static bool copy_object(const struct copier *copier, hid_t root, const char *path,
                        const struct hdf5_change *change)
{
    const hid_t from = H5Oopen(root, path, H5P_DEFAULT);
    const bool is_group = from >= 0 && H5Iget_type(from) == H5I_GROUP;
    bool is_copied = from >= 0 && lacks_references(from) && copy_attributes(from, NULL);
    H5Oclose(from);
    if (!is_copied || !(is_group || change))
        return is_copied &&
               H5Ocopy(root, path, copier->output, path, H5P_DEFAULT, H5P_DEFAULT) >= 0;
    hid_t to = is_group ? H5Gcreate2(copier->output, path, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)
                        : copy_rows(root, copier->output, path,
                                    (const void *)(copier->plan + change->rows), change->row_count);
    const hid_t again = H5Oopen(root, path, H5P_DEFAULT);
    is_copied = to >= 0 && copy_attributes(again, &to) && H5Oclose(to) >= 0;
    H5Oclose(again);
    return is_copied;
}

/* Returns the path under which an object with several links was copied before, or NULL. */
static const char *find_earlier(struct copier *copier, hid_t root, const char *path)
{
    H5O_info_t info;
    if (H5Oget_info_by_name2(root, path, &info, H5O_INFO_BASIC, H5P_DEFAULT) < 0 || info.rc < 2)
        return NULL;
    struct shared_object *own = malloc(sizeof *own + strlen(path) + 1);
    if (!own)
        return NULL;
    own->address = info.addr;
    memcpy(own->path, path, strlen(path) + 1);
    struct shared_object **found = tsearch(own, &copier->shared_objects, compare_objects);
    if (found && *found == own)
        return NULL;
    free(own);
    return found ? (*found)->path : NULL;
}

static herr_t visit(hid_t root, const char *path, const H5L_info_t *link, void *context)
{
    struct copier *copier = context;
    const struct hdf5_change *change = find_change(copier->plan, path);
    note_progress();
    if (change && change->is_left_out)
        return 0;
    if (link->type == H5L_TYPE_HARD) {
        const char *earlier = change ? NULL : find_earlier(copier, root, path);
        return earlier ? H5Lcreate_hard(copier->output, earlier, copier->output, path, H5P_DEFAULT,
                                        H5P_DEFAULT)
               : copy_object(copier, root, path, change) ? 0
                                                         : -1;
    }
    char *target = calloc(1, link->u.val_size + 1);
    const herr_t status =
        !target || H5Lget_val(root, path, target, link->u.val_size, H5P_DEFAULT) < 0 ? -1
        : link->type == H5L_TYPE_SOFT
            ? H5Lcreate_soft(target, copier->output, path, H5P_DEFAULT, H5P_DEFAULT)
            : H5Lcreate_ud(copier->output, path, link->type, target, link->u.val_size, H5P_DEFAULT,
                           H5P_DEFAULT);
    free(target);
    return status;
}

bool copy_file(hid_t file, struct file_range source, int plan_fd, int output_fd)
{
    const size_t plan_size = (size_t)lseek(plan_fd, 0, SEEK_END);
    const hid_t stored = H5Fget_create_plist(file), creation = H5Pcreate(H5P_FILE_CREATE);
    hsize_t user_block = 0;
    H5Pget_userblock(stored, &user_block);
    H5Pset_userblock(creation, user_block);
    struct copier copier = {create_output(output_fd, creation),
                            mmap(NULL, plan_size, PROT_READ, MAP_PRIVATE, plan_fd, 0), NULL};
    if (copier.plan == MAP_FAILED || copier.output < 0)
        return false;
    find_earlier(&copier, file, "/");
    const bool is_copied = copy_attributes(file, &copier.output) &&
                           H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &copier) >= 0 &&
                           H5Fclose(copier.output) >= 0 && lseek(output_fd, 0, SEEK_SET) == 0 &&
                           sendfile(output_fd, source.fd, &(off_t){(off_t)source.start},
                                    user_block) == (ssize_t)user_block;
    tdestroy(copier.shared_objects, free);
    munmap((void *)copier.plan, plan_size);
    H5Pclose(creation);
    H5Pclose(stored);
    return is_copied;
}
