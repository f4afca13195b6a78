/* What a file's name says of its format. */
#ifndef FORMATS_COMMON_FILE_NAMES_H
#define FORMATS_COMMON_FILE_NAMES_H

#include "formats/format.h"

/* By the extension, looking through one of compression and a shard's numbers. NULL if none. */
const struct format *format_of_file_name(const char *name);

/* Some extensions are those of several families. */
const struct format *format_in_family(const struct family *family, const char *name);
bool is_named_as(const struct format *format, const char *name);

/* Of a path's last part. Also looks through a compression that we do not read. */
bool file_name_suggests_data(const char *name);
bool file_name_suggests_archive(const char *name);
/* The length of an archive's name without the extensions that say so. */
size_t archive_name_stem(const char *name);
/* The length of a file name without its extensions of format and compression. */
size_t file_name_stem(const char *name);
/* Whether the name's extension says "data" and little more, as .bin does. */
bool file_name_is_vague(const char *name);

/* Tells whether a format of self-play data without an extension of its own may have this name. */
bool file_name_may_be_self_play(const char *name);
/* Tells whether a file of this name may belong to an input of many files, as an image does. */
bool file_name_is_one_of_many(const char *name);

#endif
