/* What --struct says about a file of records of one size. */
#ifndef FORMATS_ARRAYS_SCHEMA_STRUCT_LAYOUT_H
#define FORMATS_ARRAYS_SCHEMA_STRUCT_LAYOUT_H

#include "formats/arrays/schema/shape.h"
#include "formats/common/splits.h"

struct struct_member {
    char name[NAME_SIZE];
    enum dtype dtype;
    struct shape shape;
    size_t offset, size;
};

/* Starts as zeros, and has no members unless --struct is given. */
struct struct_layout {
    struct buffer members;
    uint64_t record_size, header_size;
    bool is_big_endian;
};

/* Parses text such as "board:uint8[2,8,8],pad=3,value:float32,endian=big". */
bool struct_layout_parse(struct struct_layout *layout, const char *text, struct error *err);

#endif
