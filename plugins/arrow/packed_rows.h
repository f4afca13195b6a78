/* Packs ranges of rows into bytes, and joins them into one batch again. IPC does not suit that: a
 * shuffle packs each row by itself, and each message would have all of the batch's dictionaries and
 * all the text that its views point into.
 *
 * A range of rows is its count, and then that range of each column. A range of an array has these
 * parts, as far as its type has them: a byte that tells whether it has nulls, a byte for each
 * value's validity if so, each value's length, the values, and the range of each child. A
 * dictionary's value is packed in place of its index, after its size. A count of 0 is followed by
 * whole dictionaries. */
#ifndef PLUGINS_ARROW_PACKED_ROWS_H
#define PLUGINS_ARROW_PACKED_ROWS_H

#include <arrow/buffer_builder.h>

#include <unordered_map>

#include "plugins/arrow/common.h"

/* How a type stores its values. `width` counts the bytes of a FIXED value or of an index, or the
 * child's values in a FIXED_LIST, and is otherwise 1. */
struct storage_form {
    enum {
        OTHER,
        NULLS,
        BITS,
        FIXED,
        BYTES,
        VIEWS,
        LIST,
        FIXED_LIST,
        STRUCT,
        DICTIONARY
    } kind;
    int64_t width;
    bool has_wide_offsets;
};

/* packed_rows.cpp */
const arrow::DataType &storage_of(const arrow::DataType &type);
storage_form form_of(const arrow::DataType &type);
/* False if a field is or has a union, runs or views of lists. */
bool can_pack(const arrow::FieldVector &fields);
/* Packs the batch's dictionaries, so that their order and their unused values are kept. */
void pack_dictionaries(const arrow::RecordBatch &batch, std::string &out);
void pack_rows(const arrow::RecordBatch &batch, int64_t first, int64_t count, std::string &out);

/* joined_rows.cpp: this collects the values of one array, and those of its children. The functions
 * take what they add from the front of `packed`. */
class joined_array
{
  public:
    explicit joined_array(std::shared_ptr<arrow::DataType> type);
    arrow::Status add(std::string_view &packed, int64_t count);
    arrow::Status add_dictionaries(std::string_view &packed);
    /* Leaves this array empty. Its dictionaries stay if `keeps_dictionaries` is set. */
    arrow::Result<std::shared_ptr<arrow::ArrayData>> finish(bool keeps_dictionaries);

  private:
    template <typename Offset>
    arrow::Result<int64_t> add_lengths(std::string_view &packed, int64_t count);
    arrow::Status add_view(std::string_view &packed);
    arrow::Result<int64_t> take_index(std::string_view &packed);
    arrow::Status finish_dictionary(arrow::ArrayData &array, bool keeps);

    std::shared_ptr<arrow::DataType> type_;
    storage_form form_;
    int64_t length_ = 0, end_offset_ = 0;
    arrow::TypedBufferBuilder<bool> validity_{limited_pool()}, bits_{limited_pool()};
    arrow::BufferBuilder places_{limited_pool()}; /* The offsets, the views or the indices. */
    arrow::BufferBuilder bytes_{limited_pool()};
    std::vector<joined_array> children_; /* A dictionary's child collects its new values. */
    std::unordered_map<std::string, int64_t> indices_;
    std::shared_ptr<arrow::Array> dictionary_;
};

class joined_rows
{
  public:
    explicit joined_rows(std::shared_ptr<arrow::Schema> schema);
    arrow::Status add(std::string_view packed);
    /* Returns no batch if there are no rows. */
    arrow::Result<std::shared_ptr<arrow::RecordBatch>> finish(bool keeps_dictionaries);

  private:
    std::shared_ptr<arrow::Schema> schema_;
    std::vector<joined_array> columns_;
    int64_t rows_ = 0;
};

#endif
