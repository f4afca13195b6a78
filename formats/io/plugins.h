/* Finds the plug-ins, which hold the large libraries that few runs need. */
#ifndef FORMATS_IO_PLUGINS_H
#define FORMATS_IO_PLUGINS_H

#include <limits.h>

#include "formats/io/damage.h"

/* Looks in lib/shardvet-plugins beside the file that holds this code, and one folder further up.
 * Returns false if this build has no such plug-in. */
bool find_plugin(const char *name, char path[PATH_MAX]);
/* Describes a file that is unread because the plug-in for its format is missing. */
void describe_missing_plugin(struct damage *damage, const char *format);

#endif
