#include "formats/arrays/arrow/loading.h"

#include <dlfcn.h>

#include "formats/io/plugins.h"

bool load_arrow_plugin(const struct arrow_plugin **plugin, struct error *err)
{
    char path[PATH_MAX];
    *plugin = NULL;
    if (!find_plugin("arrow.so", path))
        return true;
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    *plugin = library ? dlsym(library, ARROW_PLUGIN_SYMBOL) : NULL;
    if (!*plugin)
        return fail(err, "the plug-in for Parquet and Arrow cannot be loaded: %s", dlerror());
    return strcmp((*plugin)->version, SHARDVET_VERSION) == 0 ||
           fail(err, "%s belongs to shardvet %s", path, (*plugin)->version);
}
