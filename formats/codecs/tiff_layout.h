/* Works out from a TIFF's tags how its samples are laid out, and whether Pillow can read them. */
#ifndef FORMATS_CODECS_TIFF_LAYOUT_H
#define FORMATS_CODECS_TIFF_LAYOUT_H

#include "formats/codecs/tiff_file.h"

/* Sets the decoding's layout. Stops the decoding if the samples cannot be read. */
bool tiff_describe(struct tiff_file *file);

#endif
