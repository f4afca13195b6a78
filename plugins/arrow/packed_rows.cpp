#include "plugins/arrow/packed_rows.h"

#include <arrow/array/array_dict.h>
#include <arrow/extension_type.h>
#include <arrow/type_traits.h>
#include <arrow/util/binary_view_util.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <cstring>

namespace
{

/* Packing a larger dictionary with each batch would take too long. Unless it is ordered, it keeps
 * only the values that are used. */
constexpr int64_t MAX_WHOLE_DICTIONARY = 1 << 14;

struct range {
    int64_t first, count;
};

template <typename Number> void put(std::string &out, Number number)
{
    out.append(reinterpret_cast<const char *>(&number), sizeof number);
}

void pack_bits(const arrow::Buffer &bits, range values, std::string &out)
{
    for (int64_t i = values.first; i < values.first + values.count; i++)
        out += static_cast<char>(arrow::bit_util::GetBit(bits.data(), static_cast<uint64_t>(i)));
}

/* Returns the range that the offsets point to. */
template <typename Offset>
range pack_lengths(const arrow::Buffer &buffer, range values, std::string &out)
{
    const Offset *offsets = buffer.data_as<Offset>() + values.first;
    for (int64_t i = 0; i < values.count; i++)
        put<Offset>(out, offsets[i + 1] - offsets[i]);
    return {offsets[0], offsets[values.count] - offsets[0]};
}

/* A null's view or index may lead anywhere. */
bool is_present(const arrow::ArrayData &array, int64_t place)
{
    return !array.MayHaveNulls() ||
           arrow::bit_util::GetBit(array.buffers[0]->data(), static_cast<uint64_t>(place));
}

void pack_view(const arrow::ArrayData &array, int64_t place, std::string &out)
{
    const auto *views = array.buffers[1]->data_as<arrow::BinaryViewType::c_type>();
    const std::string_view text =
        is_present(array, place)
            ? arrow::util::FromBinaryView(views[place], array.buffers.data() + 2)
            : std::string_view();
    put(out, static_cast<int32_t>(text.size()));
    out += text;
}

void pack_array(const arrow::ArrayData &array, range values, std::string &out);

/* `count` is 0 for a null, and otherwise 1. */
void pack_entry(const arrow::ArrayData &dictionary, range entry, std::string &out)
{
    const size_t start = out.size();
    put<uint32_t>(out, 0);
    pack_array(dictionary, entry, out);
    const auto size = static_cast<uint32_t>(out.size() - start - sizeof(uint32_t));
    memcpy(&out[start], &size, sizeof size);
}

void pack_index(const arrow::ArrayData &array, int64_t place, int64_t width, std::string &out)
{
    int64_t index = 0;
    memcpy(&index, array.buffers[1]->data() + place * width, static_cast<size_t>(width));
    if (is_present(array, place) && (index < 0 || index >= array.dictionary->length))
        throw std::out_of_range("an index leads outside its dictionary");
    pack_entry(*array.dictionary, {index, is_present(array, place)}, out);
}

void pack_array(const arrow::ArrayData &array, range values, std::string &out)
{
    const storage_form form = form_of(*array.type);
    if (values.count == 0 || form.kind == storage_form::NULLS)
        return;
    values.first += array.offset;
    out += static_cast<char>(array.MayHaveNulls() &&
                             arrow::internal::CountSetBits(array.buffers[0]->data(), values.first,
                                                           values.count) < values.count);
    if (out.back())
        pack_bits(*array.buffers[0], values, out);
    range inner = {values.first * form.width, values.count * form.width};
    if (form.kind == storage_form::BYTES || form.kind == storage_form::LIST)
        inner = (form.has_wide_offsets ? pack_lengths<int64_t>
                                       : pack_lengths<int32_t>)(*array.buffers[1], values, out);
    if (form.kind == storage_form::BITS)
        pack_bits(*array.buffers[1], values, out);
    if ((form.kind == storage_form::FIXED || form.kind == storage_form::BYTES) && inner.count > 0)
        out.append(array.buffers.back()->data_as<char>() + inner.first,
                   static_cast<size_t>(inner.count));
    for (int64_t i = 0; form.kind == storage_form::VIEWS && i < values.count; i++)
        pack_view(array, values.first + i, out);
    for (int64_t i = 0; form.kind == storage_form::DICTIONARY && i < values.count; i++)
        pack_index(array, values.first + i, form.width, out);
    for (const auto &child : array.child_data)
        pack_array(*child, inner, out);
}

void pack_dictionaries_of(const arrow::ArrayData &array, std::string &out)
{
    const arrow::DataType &storage = storage_of(*array.type);
    if (storage.id() == arrow::Type::DICTIONARY) {
        const int64_t length = array.dictionary->length;
        const int64_t count = length <= MAX_WHOLE_DICTIONARY ||
                                      static_cast<const arrow::DictionaryType &>(storage).ordered()
                                  ? length
                                  : 0;
        put(out, count);
        for (int64_t i = 0; i < count; i++)
            pack_entry(*array.dictionary, {i, 1}, out);
    }
    for (const auto &child : array.child_data)
        pack_dictionaries_of(*child, out);
}

bool can_pack_type(const arrow::DataType &type)
{
    const arrow::DataType &storage = storage_of(type);
    if (storage.id() != arrow::Type::DICTIONARY)
        return form_of(storage).kind != storage_form::OTHER && can_pack(storage.fields());
    const arrow::DataType &values =
        *static_cast<const arrow::DictionaryType &>(storage).value_type();
    return form_of(values).kind != storage_form::NULLS && can_pack_type(values);
}

} // namespace

const arrow::DataType &storage_of(const arrow::DataType &type)
{
    return type.id() == arrow::Type::EXTENSION
               ? *static_cast<const arrow::ExtensionType &>(type).storage_type()
               : type;
}

storage_form form_of(const arrow::DataType &type)
{
    const arrow::DataType &storage = storage_of(type);
    const arrow::Type::type id = storage.id();
    const bool is_wide = arrow::offset_bit_width(id) == 64;
    switch (id) {
    case arrow::Type::NA:
        return {storage_form::NULLS, 1, false};
    case arrow::Type::BOOL:
        return {storage_form::BITS, 1, false};
    case arrow::Type::LIST:
    case arrow::Type::LARGE_LIST:
    case arrow::Type::MAP:
        return {storage_form::LIST, 1, is_wide};
    case arrow::Type::FIXED_SIZE_LIST:
        return {storage_form::FIXED_LIST,
                static_cast<const arrow::FixedSizeListType &>(storage).list_size(), false};
    case arrow::Type::STRUCT:
        return {storage_form::STRUCT, 1, false};
    case arrow::Type::DICTIONARY:
        return {storage_form::DICTIONARY, storage.byte_width(), false};
    default:
        if (arrow::is_primitive(id) || arrow::is_fixed_size_binary(id))
            return {storage_form::FIXED, storage.byte_width(), false};
        return {arrow::is_base_binary_like(id)   ? storage_form::BYTES
                : arrow::is_binary_view_like(id) ? storage_form::VIEWS
                                                 : storage_form::OTHER,
                1, is_wide};
    }
}

bool can_pack(const arrow::FieldVector &fields)
{
    return std::ranges::all_of(fields,
                               [](const auto &field) { return can_pack_type(*field->type()); });
}

void pack_dictionaries(const arrow::RecordBatch &batch, std::string &out)
{
    put<int64_t>(out, 0);
    for (const auto &column : batch.column_data())
        pack_dictionaries_of(*column, out);
}

void pack_rows(const arrow::RecordBatch &batch, int64_t first, int64_t count, std::string &out)
{
    put(out, count);
    for (const auto &column : batch.column_data())
        pack_array(*column, {first, count}, out);
}
