/* Joins packed rows. The bytes come from packed_rows.cpp in the same run, so they are trusted. */
#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/type_traits.h>
#include <arrow/util/binary_view_util.h>

#include <cstring>

#include "plugins/arrow/packed_rows.h"

namespace
{

const uint8_t *take(std::string_view &packed, int64_t size)
{
    const char *start = packed.data();
    packed.remove_prefix(static_cast<size_t>(size));
    return reinterpret_cast<const uint8_t *>(start);
}

template <typename Number> Number take_number(std::string_view &packed)
{
    Number number;
    memcpy(&number, take(packed, sizeof number), sizeof number);
    return number;
}

arrow::Status too_many_values()
{
    return arrow::Status::CapacityError("a batch has more than 2^31 values in one column");
}

} // namespace

joined_array::joined_array(std::shared_ptr<arrow::DataType> type)
    : type_(std::move(type)), form_(form_of(*type_))
{
    const arrow::DataType &storage = storage_of(*type_);
    for (const auto &field : storage.fields())
        children_.emplace_back(field->type());
    if (form_.kind == storage_form::DICTIONARY)
        children_.emplace_back(static_cast<const arrow::DictionaryType &>(storage).value_type());
}

/* Returns the sum of the lengths. The offset that ends the last value is added by `finish`. */
template <typename Offset>
arrow::Result<int64_t> joined_array::add_lengths(std::string_view &packed, int64_t count)
{
    const int64_t start = end_offset_;
    ARROW_RETURN_NOT_OK(places_.Reserve(count * static_cast<int64_t>(sizeof(Offset))));
    for (int64_t i = 0; i < count; i++) {
        const auto offset = static_cast<Offset>(end_offset_);
        places_.UnsafeAppend(&offset, sizeof offset);
        end_offset_ += take_number<Offset>(packed);
    }
    if (end_offset_ > std::numeric_limits<Offset>::max())
        return too_many_values();
    return end_offset_ - start;
}

arrow::Status joined_array::add_view(std::string_view &packed)
{
    const auto size = take_number<int32_t>(packed);
    const uint8_t *text = take(packed, size);
    if (bytes_.length() + size > INT32_MAX)
        return too_many_values();
    const auto view =
        arrow::util::ToBinaryView(text, size, 0, static_cast<int32_t>(bytes_.length()));
    ARROW_RETURN_NOT_OK(places_.Append(&view, sizeof view));
    return view.is_inline() ? arrow::Status::OK() : bytes_.Append(text, size);
}

/* Takes a dictionary's value, and adds it to the dictionary if it is new. A null gets the index 0.
 */
arrow::Result<int64_t> joined_array::take_index(std::string_view &packed)
{
    const auto size = take_number<uint32_t>(packed);
    std::string_view value(reinterpret_cast<const char *>(take(packed, size)), size);
    if (size == 0)
        return 0;
    const auto [entry, is_new] = indices_.try_emplace(std::string(value), indices_.size());
    if (!is_new)
        return entry->second;
    const auto &index_type =
        *static_cast<const arrow::DictionaryType &>(storage_of(*type_)).index_type();
    const int bits = index_type.bit_width() - arrow::is_signed_integer(index_type.id());
    if (bits < 63 && entry->second >> bits)
        return arrow::Status::CapacityError(
            "the dictionaries of a column together have too many values for indices of ",
            index_type.ToString());
    ARROW_RETURN_NOT_OK(children_[0].add(value, 1));
    return entry->second;
}

arrow::Status joined_array::add(std::string_view &packed, int64_t count)
{
    const auto kind = form_.kind;
    length_ += count;
    if (count == 0 || kind == storage_form::NULLS)
        return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(*take(packed, 1) ? validity_.Append(take(packed, count), count)
                                         : validity_.Append(count, true));
    int64_t inner = count * form_.width;
    if (kind == storage_form::BYTES || kind == storage_form::LIST) {
        ARROW_ASSIGN_OR_RAISE(inner, form_.has_wide_offsets ? add_lengths<int64_t>(packed, count)
                                                            : add_lengths<int32_t>(packed, count));
    }
    if (kind == storage_form::BITS)
        return bits_.Append(take(packed, count), count);
    if ((kind == storage_form::FIXED || kind == storage_form::BYTES) && inner > 0)
        return bytes_.Append(take(packed, inner), inner);
    for (int64_t i = 0; kind == storage_form::VIEWS && i < count; i++)
        ARROW_RETURN_NOT_OK(add_view(packed));
    for (int64_t i = 0; kind == storage_form::DICTIONARY && i < count; i++) {
        ARROW_ASSIGN_OR_RAISE(const int64_t index, take_index(packed));
        ARROW_RETURN_NOT_OK(places_.Append(&index, form_.width));
    }
    for (size_t i = 0; kind != storage_form::DICTIONARY && i < children_.size(); i++)
        ARROW_RETURN_NOT_OK(children_[i].add(packed, inner));
    return arrow::Status::OK();
}

arrow::Status joined_array::add_dictionaries(std::string_view &packed)
{
    if (form_.kind == storage_form::DICTIONARY) {
        for (auto left = take_number<int64_t>(packed); left > 0; left--)
            ARROW_RETURN_NOT_OK(take_index(packed));
        return arrow::Status::OK();
    }
    for (joined_array &child : children_)
        ARROW_RETURN_NOT_OK(child.add_dictionaries(packed));
    return arrow::Status::OK();
}

arrow::Status joined_array::finish_dictionary(arrow::ArrayData &array, bool keeps)
{
    ARROW_ASSIGN_OR_RAISE(const auto added, children_[0].finish(keeps));
    if (!dictionary_) {
        dictionary_ = arrow::MakeArray(added);
    } else if (added->length > 0) {
        ARROW_ASSIGN_OR_RAISE(
            dictionary_,
            arrow::Concatenate({dictionary_, arrow::MakeArray(added)}, limited_pool()));
    }
    array.dictionary = dictionary_->data();
    if (!keeps) {
        dictionary_.reset();
        indices_.clear();
    }
    return arrow::Status::OK();
}

arrow::Result<std::shared_ptr<arrow::ArrayData>> joined_array::finish(bool keeps_dictionaries)
{
    const auto kind = form_.kind;
    const bool has_offsets = kind == storage_form::BYTES || kind == storage_form::LIST;
    const int64_t nulls = validity_.false_count();
    const auto array = std::make_shared<arrow::ArrayData>(
        type_, length_, kind == storage_form::NULLS ? length_ : nulls);
    ARROW_ASSIGN_OR_RAISE(const auto validity, validity_.Finish(false));
    array->buffers.push_back(nulls > 0 ? validity : nullptr);
    if (has_offsets)
        ARROW_RETURN_NOT_OK(places_.Append(&end_offset_, form_.has_wide_offsets ? 8 : 4));
    if (has_offsets || kind == storage_form::VIEWS || kind == storage_form::DICTIONARY)
        ARROW_RETURN_NOT_OK(places_.Finish(&array->buffers.emplace_back(), false));
    if (kind == storage_form::BITS)
        ARROW_RETURN_NOT_OK(bits_.Finish(&array->buffers.emplace_back(), false));
    if (kind == storage_form::FIXED || kind == storage_form::BYTES || kind == storage_form::VIEWS)
        ARROW_RETURN_NOT_OK(bytes_.Finish(&array->buffers.emplace_back(), false));
    if (kind == storage_form::DICTIONARY)
        ARROW_RETURN_NOT_OK(finish_dictionary(*array, keeps_dictionaries));
    for (size_t i = 0; kind != storage_form::DICTIONARY && i < children_.size(); i++)
        ARROW_RETURN_NOT_OK(
            children_[i].finish(keeps_dictionaries).Value(&array->child_data.emplace_back()));
    length_ = end_offset_ = 0;
    return array;
}

joined_rows::joined_rows(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema))
{
    for (const auto &field : schema_->fields())
        columns_.emplace_back(field->type());
}

arrow::Status joined_rows::add(std::string_view packed)
{
    while (!packed.empty()) {
        const auto count = take_number<int64_t>(packed);
        rows_ += count;
        for (joined_array &column : columns_)
            ARROW_RETURN_NOT_OK(count > 0 ? column.add(packed, count)
                                          : column.add_dictionaries(packed));
    }
    return arrow::Status::OK();
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> joined_rows::finish(bool keeps_dictionaries)
{
    if (rows_ == 0)
        return nullptr;
    arrow::ArrayDataVector columns;
    for (joined_array &column : columns_)
        ARROW_RETURN_NOT_OK(column.finish(keeps_dictionaries).Value(&columns.emplace_back()));
    return arrow::RecordBatch::Make(schema_, std::exchange(rows_, 0), std::move(columns));
}
