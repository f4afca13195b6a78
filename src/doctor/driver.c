#include "src/doctor/facts.h"

#include <stdio.h>

#include "kernels/cuda/library.h"

/* These values are from cuda.h, which a build without the toolkit lacks. The driver's statuses
 * match the runtime's. */
enum {
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76,
    SYMBOL_NOT_FOUND = 302,
};

struct driver {
    int (*start)(unsigned flags);
    int (*version)(int *version);
    int (*count)(int *count);
    int (*device)(int *device, int index);
    int (*name)(char *name, int size, int device);
    int (*attribute)(int *value, int attribute, int device);
    int (*memory)(size_t *bytes, int device);
};

static bool find_functions(void *library, struct driver *driver)
{
    return find_function(library, "cuInit", (void *)&driver->start) &&
           find_function(library, "cuDriverGetVersion", (void *)&driver->version) &&
           find_function(library, "cuDeviceGetCount", (void *)&driver->count) &&
           find_function(library, "cuDeviceGet", (void *)&driver->device) &&
           find_function(library, "cuDeviceGetName", (void *)&driver->name) &&
           find_function(library, "cuDeviceGetAttribute", (void *)&driver->attribute) &&
           find_function(library, "cuDeviceTotalMem_v2", (void *)&driver->memory);
}

static int describe(const struct driver *driver, int index, struct gpu_model *model)
{
    int device = 0, major = 0, minor = 0;
    int status = driver->device(&device, index);
    if (status == GPU_OK)
        status = driver->name(model->name, sizeof model->name - 1, device);
    if (status == GPU_OK)
        status = driver->attribute(&major, CAPABILITY_MAJOR, device);
    if (status == GPU_OK)
        status = driver->attribute(&minor, CAPABILITY_MINOR, device);
    if (status == GPU_OK)
        status = driver->memory(&model->memory, device);
    model->capability = 10 * major + minor;
    return status;
}

int driver_list_gpus(struct facts *facts)
{
    /* The library is never closed, because it starts threads of its own. */
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    struct driver driver;
    if (!library)
        return GPU_INSUFFICIENT_DRIVER;
    if (!find_functions(library, &driver))
        return SYMBOL_NOT_FOUND;

    int version = 0, count = 0;
    if (driver.version(&version) == GPU_OK)
        facts->setup.driver_version = version;
    int status = driver.start(0);
    if (status == GPU_OK)
        status = driver.count(&count);
    if (status != GPU_OK || count <= 0)
        return status == GPU_OK ? GPU_NO_DEVICE : status;
    facts->gpu_count = count < MAX_GPUS ? count : MAX_GPUS;
    for (int i = 0; i < facts->gpu_count; i++)
        facts->gpus[i].status = describe(&driver, i, &facts->gpus[i].model);
    return GPU_OK;
}

/* Takes the first word that looks like a version number, because the other words differ between the
 * open and the proprietary kernel module. */
void driver_read_release(struct facts *facts, const char *path)
{
    FILE *file = fopen(path, "re");
    char banner[256];
    if (!file)
        return;
    const char *word = fgets(banner, sizeof banner, file);
    while (word && *word && !facts->driver_release[0]) {
        const size_t length = strcspn(word, " \n");
        if (strspn(word, "0123456789.") == length && memchr(word, '.', length))
            snprintf(facts->driver_release, sizeof facts->driver_release, "%.*s", (int)length,
                     word);
        word += length + strspn(word + length, " \n");
    }
    fclose(file);
}
