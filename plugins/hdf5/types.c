/* Describes an HDF5 type as parts that shardvet can decode. */
#include <string.h>

#include "plugins/hdf5/plugin.h"

static bool is_ieee_float(hid_t type, size_t size)
{
    size_t sign = 0, exponent = 0, exponent_bits = 0, mantissa = 0, mantissa_bits = 0;
    H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits);
    return sign == 8 * size - 1 && mantissa_bits == (size == 2 ? 10 : size == 4 ? 23 : 52);
}

/* h5py stores a bool as an enumeration of FALSE and TRUE. */
static bool is_bool(hid_t type)
{
    char name[8] = "";
    return H5Tget_size(type) == 1 && H5Tget_nmembers(type) == 2 &&
           H5Tenum_nameof(type, &(uint8_t){1}, name, sizeof name) >= 0 && strcmp(name, "TRUE") == 0;
}

static bool describe_number(hid_t type, struct hdf5_part *part)
{
    const H5T_class_t kind = H5Tget_class(type);
    const size_t size = H5Tget_size(type);
    if ((size != 1 && size != 2 && size != 4 && size != 8) ||
        (kind == H5T_FLOAT ? !is_ieee_float(type, size)
                           : kind != H5T_INTEGER && kind != H5T_ENUM && kind != H5T_BITFIELD) ||
        H5Tget_precision(type) != 8 * size)
        return false;
    part->kind = kind == H5T_FLOAT                                        ? HDF5_FLOAT
                 : kind == H5T_ENUM && is_bool(type)                      ? HDF5_BOOL
                 : kind != H5T_BITFIELD && H5Tget_sign(type) == H5T_SGN_2 ? HDF5_SIGNED
                                                                          : HDF5_UNSIGNED;
    part->number_size = (uint32_t)size;
    part->is_big_endian = H5Tget_order(type) == H5T_ORDER_BE;
    return true;
}

static bool describe_part(hid_t type, struct hdf5_part *part)
{
    const H5T_class_t kind = H5Tget_class(type);
    part->is_variable = kind == H5T_VLEN || H5Tis_variable_str(type) > 0;
    part->size = part->is_variable ? HDF5_HEAP_CELL : H5Tget_size(type);
    part->kind = kind == H5T_STRING ? HDF5_TEXT : HDF5_OPAQUE;
    if (kind == H5T_STRING || kind == H5T_OPAQUE)
        return true;
    if (kind != H5T_ARRAY && kind != H5T_VLEN)
        return describe_number(type, part);
    hsize_t dims[H5S_MAX_RANK];
    const int rank = kind == H5T_ARRAY ? H5Tget_array_dims2(type, dims) : 0;
    if (rank < 0 || rank > HDF5_MAX_RANK)
        return false;
    for (; part->rank < (uint32_t)rank; part->rank++)
        part->dims[part->rank] = dims[part->rank];
    const hid_t element = H5Tget_super(type);
    const bool is_known = describe_number(element, part);
    H5Tclose(element);
    return is_known;
}

uint32_t describe_type(hid_t type, struct hdf5_part parts[HDF5_MAX_PARTS])
{
    parts[0] = (struct hdf5_part){0};
    if (H5Tget_class(type) != H5T_COMPOUND)
        return describe_part(type, parts);
    const int count = H5Tget_nmembers(type);
    bool is_known = count > 0 && count <= HDF5_MAX_PARTS;
    for (unsigned i = 0; is_known && i < (unsigned)count; i++) {
        const hid_t member = H5Tget_member_type(type, i);
        char *name = H5Tget_member_name(type, i);
        parts[i] = (struct hdf5_part){.offset = H5Tget_member_offset(type, i)};
        snprintf(parts[i].name, sizeof parts[i].name, "%s", name ? name : "");
        /* The library gives offsets in memory, which differ from the file's after a heap cell. */
        is_known = describe_part(member, &parts[i]) && !parts[i].is_variable;
        H5free_memory(name);
        H5Tclose(member);
    }
    return is_known ? (uint32_t)count : 0;
}

/* H5Tdetect_class takes a string of variable length for a plain string, so those all count. */
bool has_variable_length(hid_t type)
{
    return H5Tdetect_class(type, H5T_VLEN) > 0 ||
           (H5Tget_class(type) == H5T_STRING ? H5Tis_variable_str(type) > 0
                                             : H5Tdetect_class(type, H5T_STRING) > 0);
}
