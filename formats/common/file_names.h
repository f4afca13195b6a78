/* What a file's name says of its format. */
#ifndef FORMATS_COMMON_FILE_NAMES_H
#define FORMATS_COMMON_FILE_NAMES_H

#include "formats/format.h"

/* Goes by the extension, ignoring that of a compression and a shard's numbers. It may give NULL. */
const struct format *format_of_file_name(const char *name);

/* These two serve extensions that several families use, such as .bin. */
const struct format *format_in_family(const struct family *family, const char *name);
bool is_named_as(const struct format *format, const char *name);

/* Takes a path's last part, and also ignores a compression that shardvet cannot read. */
bool file_name_suggests_data(const char *name);
bool file_name_suggests_archive(const char *name);
/* Returns the length of a name without its archive extensions, such as .tar.gz. */
size_t archive_name_stem(const char *name);
/* Returns the length of a name without its extensions of format and compression. */
size_t file_name_stem(const char *name);
/* Tells whether the extension says little more than "data", as .bin does. */
bool file_name_is_vague(const char *name);

/* Tells whether a format of self-play data without an extension of its own may have this name. */
bool file_name_may_be_self_play(const char *name);
/* Tells whether a file of this name may belong to an input of many files, as an image does. */
bool file_name_is_one_of_many(const char *name);

#endif
