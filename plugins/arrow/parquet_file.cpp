/* Reads Parquet. A damaged page is replaced by one of nulls or zeros if its rows can be counted, so
 * that all columns stay in step and the rest of its row group can be read. */
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "plugins/arrow/parquet_cursor.h"

namespace
{

constexpr size_t MAX_COLUMN_SETS = 64;

/* Appends a run of zeros in Parquet's run-length encoding of levels. */
void add_zero_levels(std::string &out, int32_t count, int16_t max_level)
{
    if (max_level == 0)
        return;
    std::string run;
    uint64_t header = static_cast<uint64_t>(count) << 1;
    for (; header >= 0x80; header >>= 7)
        run += static_cast<char>(header | 0x80);
    run += static_cast<char>(header);
    run.append(max_level > UINT8_MAX ? 2 : 1, '\0');
    const auto size = static_cast<uint32_t>(run.size());
    out.append(reinterpret_cast<const char *>(&size), sizeof size).append(run);
}

int64_t value_size(const parquet::ColumnDescriptor &column)
{
    return column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY ? column.type_length()
           : column.physical_type() == parquet::Type::BYTE_ARRAY
               ? 4
               : parquet::GetTypeByteSize(column.physical_type());
}

class tolerant_pages : public parquet::PageReader
{
  public:
    tolerant_pages(std::unique_ptr<PageReader> pages, const parquet::ColumnDescriptor &column,
                   int64_t rows, problem_list &lost)
        : pages_(std::move(pages)), column_(column), group_rows_(rows), lost_(lost)
    {
        pages_->set_data_page_filter([this](const parquet::DataPageStats &page) {
            page_rows_ =
                column_.max_repetition_level() ? page.num_rows.value_or(-1) : page.num_values;
            is_counted_ &= page_rows_ >= 0;
            first_row_ = end_row_;
            end_row_ += page_rows_;
            return false;
        });
    }

    std::shared_ptr<parquet::Page> NextPage() override
    {
        page_rows_ = -1;
        try {
            return pages_->NextPage();
        } catch (const parquet::ParquetException &) {
            arrow_problem problem = {};
            describe_status(status_of_exception(), problem);
            if (!is_counted_ || page_rows_ <= 0 || end_row_ > group_rows_ ||
                problem.kind > arrow_problem::PROBLEM_CHECKSUM)
                throw;
            problem.first_row = static_cast<uint64_t>(first_row_);
            problem.row_count = static_cast<uint64_t>(page_rows_);
            const std::string cause = problem.message;
            snprintf(problem.message, sizeof problem.message, "in \"%.100s\", %.140s",
                     column_.path()->ToDotString().c_str(), cause.c_str());
            lost_.push_back(problem);
            return blank_page();
        }
    }

    void set_max_page_header_size(uint32_t size) override
    {
        pages_->set_max_page_header_size(size);
    }

  private:
    std::shared_ptr<parquet::Page> blank_page() const
    {
        std::string levels;
        add_zero_levels(levels, page_rows_, column_.max_repetition_level());
        add_zero_levels(levels, page_rows_, column_.max_definition_level());
        const int64_t size =
            levels.empty() ? page_rows_ * value_size(column_) : static_cast<int64_t>(levels.size());
        PARQUET_ASSIGN_OR_THROW(std::shared_ptr<arrow::Buffer> bytes,
                                arrow::AllocateBuffer(size, limited_pool()));
        memset(bytes->mutable_data(), 0, static_cast<size_t>(size));
        levels.copy(bytes->mutable_data_as<char>(), levels.size());
        return std::make_shared<parquet::DataPageV1>(bytes, page_rows_, parquet::Encoding::PLAIN,
                                                     parquet::Encoding::RLE, parquet::Encoding::RLE,
                                                     size);
    }

    std::unique_ptr<PageReader> pages_;
    const parquet::ColumnDescriptor &column_;
    int64_t group_rows_, first_row_ = 0, end_row_ = 0;
    int32_t page_rows_ = -1; /* It is negative unless a data page's header has told it. */
    bool is_counted_ = true;
    problem_list &lost_;
};

struct tolerant_group : parquet::RowGroupReader::Contents {
    source_ptr source;
    std::shared_ptr<parquet::FileMetaData> file;
    std::unique_ptr<parquet::RowGroupMetaData> group;
    const parquet::ReaderProperties *settings;
    std::vector<problem_list *> lost; /* For each leaf. */

    std::unique_ptr<parquet::PageReader> GetColumnPageReader(int i) override
    {
        return std::make_unique<tolerant_pages>(
            open_chunk(source, *file, *group, i, *settings), *metadata()->schema()->Column(i),
            metadata()->num_rows(), *lost[static_cast<size_t>(i)]);
    }

    const parquet::RowGroupMetaData *metadata() const override
    {
        return group.get();
    }

    const parquet::ReaderProperties *properties() const override
    {
        return settings;
    }
};

struct tolerant_file : parquet::ParquetFileReader::Contents {
    std::shared_ptr<parquet::ParquetFileReader> file;
    std::shared_ptr<parquet::RowGroupReader> group; /* A cursor reads only this one. */

    void Close() override
    {
    }

    std::shared_ptr<parquet::RowGroupReader> GetRowGroup(int) override
    {
        return group;
    }

    std::shared_ptr<parquet::FileMetaData> metadata() const override
    {
        return file->metadata();
    }

    std::shared_ptr<parquet::PageIndexReader> GetPageIndexReader() override
    {
        return nullptr;
    }

    parquet::BloomFilterReader &GetBloomFilterReader() override
    {
        return file->GetBloomFilterReader();
    }
};

void add_leaves(const parquet::arrow::SchemaField &field, std::vector<int> &leaves)
{
    if (field.is_leaf())
        leaves.push_back(field.column_index);
    for (const auto &child : field.children)
        add_leaves(child, leaves);
}

parquet::ArrowReaderProperties arrow_settings(size_t batch_rows)
{
    parquet::ArrowReaderProperties settings(false);
    settings.set_pre_buffer(false);
    settings.set_batch_size(static_cast<int64_t>(batch_rows));
    return settings;
}

struct parquet_file : arrow_file {
    source_ptr source;
    parquet::ReaderProperties settings{limited_pool()};
    std::shared_ptr<parquet::ParquetFileReader> file;
    std::vector<std::vector<int>> leaves; /* The leaves of each column. */

    size_t group_count() const override
    {
        return static_cast<size_t>(file->metadata()->num_row_groups());
    }

    uint64_t group_rows(size_t group) const override
    {
        const int64_t rows = file->metadata()->RowGroup(static_cast<int>(group))->num_rows();
        return static_cast<uint64_t>(std::max<int64_t>(rows, 0));
    }

    uint64_t column_bytes(size_t group, size_t column) const override
    {
        const double most = 0x1p50;
        const auto metadata = file->metadata()->RowGroup(static_cast<int>(group));
        double bytes = 0;
        for (const int leaf : leaves[column]) {
            const auto chunk = metadata->ColumnChunk(leaf);
            const auto size = static_cast<double>(value_size(*metadata->schema()->Column(leaf)));
            bytes += std::max({static_cast<double>(chunk->total_uncompressed_size()),
                               static_cast<double>(chunk->num_values()) * size, 0.0});
        }
        return static_cast<uint64_t>(std::min(bytes, most));
    }

    /* Returns the leaves of each of at most so many sets of consecutive columns. */
    std::vector<std::vector<int>> divide_leaves(size_t most) const
    {
        std::vector<std::vector<int>> sets(std::min(most, leaves.size()));
        for (size_t i = 0; i < leaves.size(); i++)
            std::ranges::copy(leaves[i], std::back_inserter(sets[i * sets.size() / leaves.size()]));
        return sets;
    }

    arrow::Result<std::unique_ptr<arrow_cursor>> open_cursor(arrow_part part) const override
    {
        auto cursor = std::make_unique<parquet_cursor>();
        auto group = std::make_unique<tolerant_group>();
        group->source = source;
        group->file = file->metadata();
        group->group = group->file->RowGroup(static_cast<int>(part.group));
        group->settings = &settings;
        cursor->group_rows = group_rows(part.group);
        cursor->batch_rows = part.batch_rows;
        const auto sets = divide_leaves(part.is_shared ? MAX_COLUMN_SETS : 1);
        group->lost.resize(static_cast<size_t>(file->metadata()->num_columns()));
        for (const auto &set : sets) {
            problem_list &lost = cursor->sets.emplace_back().lost_pages;
            for (const int leaf : set)
                group->lost.at(static_cast<size_t>(leaf)) = &lost;
        }
        auto contents = std::make_unique<tolerant_file>();
        contents->file = file;
        contents->group = std::make_shared<parquet::RowGroupReader>(std::move(group));
        auto reader = std::make_unique<parquet::ParquetFileReader>();
        reader->Open(std::move(contents));
        ARROW_ASSIGN_OR_RAISE(cursor->file,
                              parquet::arrow::FileReader::Make(limited_pool(), std::move(reader),
                                                               arrow_settings(part.batch_rows)));
        arrow::FieldVector fields;
        for (size_t i = 0; i < sets.size(); i++) {
            auto &batches = cursor->sets[i].batches;
            ARROW_ASSIGN_OR_RAISE(batches, cursor->file->GetRecordBatchReader(
                                               {static_cast<int>(part.group)}, sets[i]));
            std::ranges::copy(batches->schema()->fields(), std::back_inserter(fields));
        }
        if (!arrow::Schema(std::move(fields)).Equals(*schema, false))
            return arrow::Status::Invalid("the columns do not have the types of the schema");
        cursor->schema = schema;
        return cursor;
    }
};

} // namespace

arrow::Result<std::unique_ptr<arrow_file>> open_parquet_file(const source_ptr &source)
{
    auto opened = std::make_unique<parquet_file>();
    opened->settings.set_page_checksum_verification(true);
    opened->source = source;
    opened->file = parquet::ParquetFileReader::Open(source, opened->settings);
    const auto metadata = opened->file->metadata();
    ARROW_ASSIGN_OR_RAISE(const auto reader,
                          parquet::arrow::FileReader::Make(
                              limited_pool(),
                              parquet::ParquetFileReader::Open(source, opened->settings, metadata),
                              arrow_settings(1)));
    ARROW_RETURN_NOT_OK(reader->GetSchema(&opened->schema));
    for (const auto &field : reader->manifest().schema_fields)
        add_leaves(field, opened->leaves.emplace_back());
    /* Without a stored Arrow schema, the footer's other keys are all the metadata there is. */
    if (!opened->schema->HasMetadata() && metadata->key_value_metadata() &&
        !metadata->key_value_metadata()->Contains("ARROW:schema"))
        opened->schema = opened->schema->WithMetadata(metadata->key_value_metadata());
    /* Each chunk's description is tried here, so that asking for its size cannot fail later. */
    for (size_t group = 0; group < opened->group_count(); group++) {
        for (size_t column = 0; column < opened->leaves.size(); column++)
            opened->column_bytes(group, column);
    }
    for (int i = 0; metadata->num_row_groups() > 0 && i < metadata->num_columns(); i++)
        opened->codecs.push_back(metadata->RowGroup(0)->ColumnChunk(i)->compression());
    return opened;
}
