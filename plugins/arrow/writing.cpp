/* Writes Parquet with page checksums, and Arrow IPC. */
#include <arrow/array/concatenate.h>
#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "plugins/arrow/packed_rows.h"

namespace
{

constexpr int64_t MIB = 1 << 20;
/* Batches are joined up to the first size. A row group waits in memory up to the second. */
constexpr int64_t JOINED_BYTES = MIB / 2, ROW_GROUP_BYTES = 32 * MIB;
constexpr int64_t JOINED_BYTES_PER_COLUMN = 2048; /* Each column of a batch costs time. */
constexpr size_t MAX_JOINED_BATCHES = 1024;

class output_stream : public arrow::io::OutputStream
{
  public:
    bool is_abandoned = false; /* The library writes a footer even when it is being destroyed. */

    explicit output_stream(arrow_output output) : output_(output)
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

    using OutputStream::Write;

    arrow::Status Write(const void *bytes, int64_t size) override
    {
        position_ += size;
        return is_abandoned || output_.write(output_.context, bytes, static_cast<size_t>(size))
                   ? arrow::Status::OK()
                   : arrow::Status::IOError("the output cannot be written");
    }

  private:
    arrow_output output_;
    int64_t position_ = 0;
};

arrow::ipc::IpcWriteOptions write_options()
{
    auto options = arrow::ipc::IpcWriteOptions::Defaults();
    options.memory_pool = limited_pool();
    options.use_threads = false;
    options.emit_dictionary_deltas = true;
    return options;
}

} // namespace

struct arrow_writer {
    arrow_container container;
    std::shared_ptr<arrow::Schema> schema;
    std::shared_ptr<output_stream> stream;
    std::unique_ptr<parquet::arrow::FileWriter> parquet; /* One of these two is set. */
    std::shared_ptr<arrow::ipc::RecordBatchWriter> ipc;
    std::optional<joined_rows> rows; /* Without it, rows come as IPC, and wait in batches. */
    arrow::RecordBatchVector waiting;
    bool has_dictionaries = false;
    int64_t waiting_bytes = 0, group_bytes = 0;

    arrow::Status write(const arrow::RecordBatch &batch)
    {
        if (ipc)
            return ipc->WriteRecordBatch(batch);
        if (group_bytes >= ROW_GROUP_BYTES) {
            ARROW_RETURN_NOT_OK(parquet->NewBufferedRowGroup());
            group_bytes = 0;
        }
        group_bytes += arrow::util::TotalBufferSize(batch);
        return parquet->WriteRecordBatch(batch);
    }

    arrow::Status flush(bool keeps_dictionaries = true)
    {
        std::shared_ptr<arrow::RecordBatch> joined = waiting.empty() ? nullptr : waiting[0];
        if (rows) {
            ARROW_ASSIGN_OR_RAISE(joined, rows->finish(keeps_dictionaries));
        } else if (waiting.size() > 1) {
            ARROW_ASSIGN_OR_RAISE(joined, arrow::ConcatenateRecordBatches(waiting, limited_pool()));
        }
        waiting.clear();
        waiting_bytes = 0;
        return joined ? write(*joined) : arrow::Status::OK();
    }
};

namespace
{

arrow::Status start_parquet(arrow_writer &writer,
                            const std::vector<arrow::Compression::type> &codecs)
{
    parquet::WriterProperties::Builder settings;
    settings.memory_pool(limited_pool())
        ->enable_page_checksum()
        ->compression(arrow::Compression::SNAPPY);
    const auto with_schema = parquet::ArrowWriterProperties::Builder().store_schema()->build();
    std::shared_ptr<parquet::SchemaDescriptor> leaves;
    ARROW_RETURN_NOT_OK(parquet::arrow::ToParquetSchema(writer.schema.get(), *settings.build(),
                                                        *with_schema, &leaves));
    for (int i = 0; i < leaves->num_columns(); i++) {
        const parquet::ColumnDescriptor &leaf = *leaves->Column(i);
        /* Encoded files neither repeat nor shrink, and have no useful minimum. */
        if (leaf.physical_type() == parquet::Type::BYTE_ARRAY && leaf.logical_type()->is_none())
            settings.disable_dictionary(leaf.path())
                ->disable_statistics(leaf.path())
                ->compression(leaf.path(), arrow::Compression::UNCOMPRESSED);
        /* Trying a dictionary for floats takes most of the time, and seldom helps. */
        if (leaf.physical_type() == parquet::Type::FLOAT ||
            leaf.physical_type() == parquet::Type::DOUBLE)
            settings.disable_dictionary(leaf.path());
        if (codecs.size() == static_cast<size_t>(leaves->num_columns()))
            settings.compression(leaf.path(), codecs[static_cast<size_t>(i)]);
    }
    ARROW_ASSIGN_OR_RAISE(writer.parquet, parquet::arrow::FileWriter::Open(
                                              *writer.schema, limited_pool(), writer.stream,
                                              settings.build(), with_schema));
    return arrow::Status::OK();
}

arrow::Status start_ipc(arrow_writer &writer, const std::vector<arrow::Compression::type> &codecs)
{
    auto options = write_options();
    if (!codecs.empty()) {
        ARROW_ASSIGN_OR_RAISE(options.codec, arrow::util::Codec::Create(codecs[0]));
    }
    ARROW_ASSIGN_OR_RAISE(
        writer.ipc, writer.container == CONTAINER_IPC_FILE
                        ? arrow::ipc::MakeFileWriter(writer.stream, writer.schema, options)
                        : arrow::ipc::MakeStreamWriter(writer.stream, writer.schema, options));
    return arrow::Status::OK();
}

std::unique_ptr<arrow_writer> make_writer(arrow_container container, arrow_output output)
{
    auto writer = std::make_unique<arrow_writer>();
    writer->container = container;
    writer->stream = std::make_shared<output_stream>(output);
    return writer;
}

bool has_dictionary(const arrow::FieldVector &fields)
{
    return std::ranges::any_of(fields, [](const auto &field) {
        const arrow::DataType &storage = storage_of(*field->type());
        return storage.id() == arrow::Type::DICTIONARY || has_dictionary(storage.fields());
    });
}

arrow_writer *open_copy(const arrow_file *like, arrow_output output, arrow_problem *problem)
{
    std::unique_ptr<arrow_writer> writer;
    const bool is_open = run_call(problem, [&] {
        writer = make_writer(like->container, output);
        writer->schema = like->schema;
        writer->has_dictionaries = has_dictionary(like->schema->fields());
        if (can_pack(like->schema->fields()))
            writer->rows.emplace(like->schema);
        return (like->container == CONTAINER_PARQUET ? start_parquet : start_ipc)(*writer,
                                                                                  like->codecs);
    });
    return is_open ? writer.release() : nullptr;
}

arrow_writer *open_parquet(ArrowSchema *schema, const char *features, arrow_output output,
                           arrow_problem *problem)
{
    std::unique_ptr<arrow_writer> writer;
    const bool is_open = run_call(problem, [&]() -> arrow::Status {
        writer = make_writer(CONTAINER_PARQUET, output);
        ARROW_ASSIGN_OR_RAISE(const auto bare, arrow::ImportSchema(schema));
        writer->schema = bare->WithMetadata(arrow::key_value_metadata({"huggingface"}, {features}));
        return start_parquet(*writer, {});
    });
    return is_open ? writer.release() : nullptr;
}

bool accepts(const arrow_writer *writer, const arrow_file *file)
{
    return writer->schema == file->schema || writer->schema->Equals(*file->schema, false);
}

bool pack(const arrow_rows *rows, const size_t *runs, size_t run_count, bool with_dictionaries,
          arrow_output output, arrow_problem *problem)
{
    return run_call(problem, [&]() -> arrow::Status {
        const auto &whole = static_cast<const owned_rows *>(rows)->batch;
        output_stream stream(output);
        if (can_pack(whole->schema()->fields())) {
            std::string bytes;
            if (with_dictionaries)
                pack_dictionaries(*whole, bytes);
            for (size_t i = 0; i < run_count; i++)
                pack_rows(*whole, static_cast<int64_t>(runs[2 * i]),
                          static_cast<int64_t>(runs[2 * i + 1]), bytes);
            return stream.Write(bytes);
        }
        if (run_count == 0)
            return arrow::Status::OK();
        ARROW_ASSIGN_OR_RAISE(const auto writer, arrow::ipc::MakeStreamWriter(
                                                     &stream, whole->schema(), write_options()));
        for (size_t i = 0; i < run_count; i++)
            ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(*whole->Slice(
                static_cast<int64_t>(runs[2 * i]), static_cast<int64_t>(runs[2 * i + 1]))));
        return writer->Close();
    });
}

arrow::Status add_batches(arrow_writer *writer, const void *bytes, size_t size)
{
    /* The copy is aligned, and lasts while its batches wait. */
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> copy,
                          arrow::AllocateBuffer(static_cast<int64_t>(size), limited_pool()));
    memcpy(copy->mutable_data(), bytes, size);
    arrow::io::BufferReader input(copy);
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.use_threads = false;
    ARROW_ASSIGN_OR_RAISE(const auto reader,
                          arrow::ipc::RecordBatchStreamReader::Open(&input, options));
    ARROW_ASSIGN_OR_RAISE(const auto batches, reader->ToRecordBatches());
    for (const auto &batch : batches)
        writer->waiting.push_back(
            arrow::RecordBatch::Make(writer->schema, batch->num_rows(), batch->columns()));
    return arrow::Status::OK();
}

bool write_packed(arrow_writer *writer, const void *bytes, size_t size, bool is_whole_batch,
                  arrow_problem *problem)
{
    return run_call(problem, [&]() -> arrow::Status {
        ARROW_RETURN_NOT_OK(writer->rows
                                ? writer->rows->add({static_cast<const char *>(bytes), size})
                                : add_batches(writer, bytes, size));
        /* A batch then has the dictionaries of its source. An IPC file cannot replace them. */
        if (is_whole_batch && writer->has_dictionaries && writer->container != CONTAINER_IPC_FILE)
            return writer->flush(false);
        writer->waiting_bytes += static_cast<int64_t>(size);
        const int64_t most =
            std::max(JOINED_BYTES, JOINED_BYTES_PER_COLUMN * writer->schema->num_fields());
        return writer->waiting_bytes >= most || writer->waiting.size() >= MAX_JOINED_BATCHES
                   ? writer->flush()
                   : arrow::Status::OK();
    });
}

bool write_rows(arrow_writer *writer, ArrowArray *rows, arrow_problem *problem)
{
    return run_call(problem, [&]() -> arrow::Status {
        ARROW_ASSIGN_OR_RAISE(const auto batch, arrow::ImportRecordBatch(rows, writer->schema));
        return writer->write(*batch);
    });
}

bool finish(arrow_writer *writer, arrow_problem *problem)
{
    return run_call(problem, [&]() -> arrow::Status {
        ARROW_RETURN_NOT_OK(writer->flush());
        return writer->ipc ? writer->ipc->Close() : writer->parquet->Close();
    });
}

void close_writer(arrow_writer *writer)
{
    if (writer)
        writer->stream->is_abandoned = true;
    delete writer;
}

} // namespace

void set_writing_functions(arrow_plugin &plugin)
{
    plugin.pack = pack;
    plugin.open_copy = open_copy;
    plugin.accepts = accepts;
    plugin.write_packed = write_packed;
    plugin.open_parquet = open_parquet;
    plugin.write = write_rows;
    plugin.finish = finish;
    plugin.close_writer = close_writer;
}
