#include "kernels/numeric/dtype.h"

#include <strings.h>

static const struct {
    const char *name, *code, *alias;
} spellings[DTYPE_COUNT] = {
    [DTYPE_U8] = {"uint8", "U8", NULL},
    [DTYPE_I8] = {"int8", "I8", NULL},
    [DTYPE_U16] = {"uint16", "U16", NULL},
    [DTYPE_I16] = {"int16", "I16", NULL},
    [DTYPE_U32] = {"uint32", "U32", NULL},
    [DTYPE_I32] = {"int32", "I32", NULL},
    [DTYPE_U64] = {"uint64", "U64", NULL},
    [DTYPE_I64] = {"int64", "I64", NULL},
    [DTYPE_BOOL] = {"bool", "BOOL", NULL},
    [DTYPE_F8_E4M3] = {"float8_e4m3fn", "F8_E4M3", NULL},
    [DTYPE_F8_E5M2] = {"float8_e5m2", "F8_E5M2", NULL},
    [DTYPE_F16] = {"float16", "F16", "half"},
    [DTYPE_BF16] = {"bfloat16", "BF16", NULL},
    [DTYPE_F32] = {"float32", "F32", NULL},
    [DTYPE_F64] = {"float64", "F64", "double"},
};

const char *dtype_name(enum dtype dtype)
{
    return spellings[dtype].name;
}

const char *dtype_code(enum dtype dtype)
{
    return spellings[dtype].code;
}

enum dtype dtype_named(const char *name)
{
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        const char *alias = spellings[dtype].alias;
        if (strcasecmp(name, dtype_name(dtype)) == 0 || strcasecmp(name, dtype_code(dtype)) == 0 ||
            (alias && strcasecmp(name, alias) == 0))
            return dtype;
    }
    return DTYPE_COUNT;
}
