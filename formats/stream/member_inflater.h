/* The quickest way that this build has to inflate a zip member as a stream. */
#ifndef FORMATS_STREAM_MEMBER_INFLATER_H
#define FORMATS_STREAM_MEMBER_INFLATER_H

#include "formats/stream/codec.h"
#include "formats/stream/place.h"

/* It has `open`, `decode` and `close`, and may take input beyond the end of the data. */
const struct codec *member_inflater(const struct place *place);

#endif
