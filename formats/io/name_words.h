/* Splits the name of a file or a folder into words, so that JPEGImages, jpeg_images and
 * "Jpeg images 2" all have the word "images". */
#ifndef FORMATS_IO_NAME_WORDS_H
#define FORMATS_IO_NAME_WORDS_H

#include "base/words.h"

/* Takes the next run of letters or of digits. Returns false at the end of the name. */
bool take_name_word(struct span *name, struct span *word);

/* The lists end with NULL, and letter case is ignored. */
bool word_is_one_of(struct span word, const char *const *words);
bool name_has_word(struct span name, const char *const *words);

/* The words of folders that hold pictures about a dataset, and not its samples. */
#define EXTRAS_WORDS                                                                               \
    WORDS("example", "examples", "plots", "figures", "figs", "assets", "docs", "preview",          \
          "previews", "thumbnails", "visualization", "visualizations", "results", "runs", "logs",  \
          "demo")

/* Returns a path without the extension of its last part. */
struct span path_without_extension(const char *path);
/* Returns the last part of a path without its extension. */
struct span path_stem(const char *path);
/* Returns all of a path before its last part. */
struct span path_folders(const char *path);

/* Tells whether a folder is hidden, or is one that a system or a tool leaves behind. `name` ends at
 * a slash or at its terminator. */
bool is_system_name(const char *name);
/* Tells whether a file lies in such a folder, or is a ._ file of macOS. */
bool is_litter(const char *relative);

#endif
