/* Joins games of text into one file. Those that were neighbours keep all that lay between them. */
#ifndef FORMATS_SHOGI_GAMES_JOINING_H
#define FORMATS_SHOGI_GAMES_JOINING_H

#include "formats/shogi/games/table.h"
#include "formats/writer.h"

/* The writer takes pieces: games as they were stored, */
void pack_stored_text(const struct game *game, struct buffer *out);
/* or what is appended between these two. */
size_t begin_new_text(struct buffer *out);
void end_new_text(struct buffer *out, size_t begun);

/* Each pair is a format's `open_writer` and `copy`. The second puts "/" between games. */
struct writer *open_text_writer(struct sink *sink);
void copy_text(const struct game *game, struct buffer *out);
struct writer *open_separating_writer(struct sink *sink);
void copy_separated_text(const struct game *game, struct buffer *out);

#endif
