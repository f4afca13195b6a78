/* Opens the pages of a column chunk, without holding the whole chunk in memory. The library's own
 * buffered stream is not used. While pages are under 16 KiB, it enlarges and copies its buffer for
 * each page, which takes quadratic time. */
#include <arrow/buffer.h>
#include <parquet/column_reader.h>
#include <parquet/metadata.h>

#include <cstring>

#include "plugins/arrow/parquet_cursor.h"

namespace
{

constexpr int64_t LEAST_READ = 64 << 10;
/* parquet-mr before 1.2.9 left the header of the dictionary page out of a chunk's size. */
constexpr int64_t UNCOUNTED_HEADER = 100;

class chunk_stream : public arrow::io::InputStream
{
  public:
    chunk_stream(source_ptr source, int64_t start, int64_t end)
        : source_(std::move(source)), position_(start), end_(end)
    {
    }

    arrow::Status Close() override
    {
        return arrow::Status::OK();
    }

    bool closed() const override
    {
        return false;
    }

    arrow::Result<int64_t> Tell() const override
    {
        return position_;
    }

    arrow::Result<std::string_view> Peek(int64_t size) override
    {
        ARROW_ASSIGN_OR_RAISE(const auto bytes, next_bytes(size));
        return std::string_view(*bytes);
    }

    arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override
    {
        ARROW_ASSIGN_OR_RAISE(auto bytes, next_bytes(size));
        position_ += bytes->size();
        return bytes;
    }

    arrow::Result<int64_t> Read(int64_t size, void *out) override
    {
        ARROW_ASSIGN_OR_RAISE(const auto bytes, Read(size));
        memcpy(out, bytes->data(), static_cast<size_t>(bytes->size()));
        return bytes->size();
    }

  private:
    arrow::Result<std::shared_ptr<arrow::Buffer>> next_bytes(int64_t size)
    {
        size = std::min(size, end_ - position_);
        if (!held_ || position_ + size > held_start_ + held_->size()) {
            held_.reset();
            held_start_ = position_;
            ARROW_ASSIGN_OR_RAISE(
                held_,
                source_->ReadAt(position_, std::min(std::max(size, LEAST_READ), end_ - position_),
                                false));
        }
        return arrow::SliceBufferSafe(held_, position_ - held_start_, size);
    }

    source_ptr source_;
    int64_t position_, end_, held_start_ = 0;
    std::shared_ptr<arrow::Buffer> held_;
};

} // namespace

std::unique_ptr<parquet::PageReader> open_chunk(const source_ptr &source,
                                                const parquet::FileMetaData &file,
                                                const parquet::RowGroupMetaData &group, int leaf,
                                                const parquet::ReaderProperties &settings)
{
    const auto chunk = group.ColumnChunk(leaf);
    if (chunk->crypto_metadata())
        PARQUET_THROW_NOT_OK(arrow::Status::NotImplemented("a column is encrypted"));
    const int64_t dictionary = chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : 0;
    const int64_t data = chunk->data_page_offset();
    const int64_t start = dictionary > 0 && dictionary < data ? dictionary : data;
    int64_t size = chunk->total_compressed_size();
    PARQUET_ASSIGN_OR_THROW(const int64_t file_size, source->GetSize());
    if (start < 0 || size < 0 || size > file_size - start)
        throw parquet::ParquetException("a column's offset or length leads outside the file");
    const parquet::ApplicationVersion &writer = file.writer_version();
    if (writer.VersionLt(parquet::ApplicationVersion::PARQUET_816_FIXED_VERSION()))
        size = std::min(size + UNCOUNTED_HEADER, file_size - start);
    /* Arrow before 3.0 marked compressed pages of version 2 as uncompressed. */
    const bool is_always_compressed =
        writer.VersionLt(parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
    return parquet::PageReader::Open(std::make_shared<chunk_stream>(source, start, start + size),
                                     chunk->num_values(), chunk->compression(), settings,
                                     *group.schema()->Column(leaf), is_always_compressed);
}
