/* Loads the Arrow plug-in when the first file needs it. It then stays in the process. */
#ifndef FORMATS_ARRAYS_ARROW_LOADING_H
#define FORMATS_ARRAYS_ARROW_LOADING_H

#include "base/error.h"
#include "formats/arrays/arrow/plugin.h"

/* Sets `plugin` to NULL if this build has none. Fails if it is there and cannot be loaded. */
bool load_arrow_plugin(const struct arrow_plugin **plugin, struct error *err);

#endif
