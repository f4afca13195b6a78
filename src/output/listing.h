/* Records which files in an output folder shardvet wrote, so that --force replaces no others. A
 * shard folder has its manifest for that. Other folders have a hidden listing of relative paths,
 * each ended by a zero byte. Entries that start with a slash belong to sources.c. */
#ifndef SRC_OUTPUT_LISTING_H
#define SRC_OUTPUT_LISTING_H

#include "base/buffer.h"
#include "base/error.h"
#include "src/discover/own_files.h"

#define MAX_LISTING GIB

void listing_add(struct buffer *listing, const char *relative);
/* Appends the entries of a folder's listing as strings. Failure leaves the cause in errno. */
bool listing_read(const char *folder, struct buffer *entries);

/* Fails unless shardvet wrote every file below `folder`, which messages call `name`. */
bool folder_is_all_ours(const char *folder, const char *name, struct error *err);

#endif
