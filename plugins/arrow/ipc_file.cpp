/* Reads Arrow IPC. A file is a stream with a footer, so one that has lost its footer is read as a
 * stream. */
#include <arrow/buffer.h>
#include <arrow/ipc/reader.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>

#include "plugins/arrow/common.h"

namespace
{

constexpr int64_t FILE_MAGIC_SIZE = 8;
constexpr double SLICE_BYTES = 1 << 20, BYTES_BETWEEN_DROPS = 32 << 20;
/* Columns that are all null take no bytes, so a few bytes could claim rows without end. */
constexpr int64_t MAX_ROWS_PER_BYTE = 1 << 16;

arrow::ipc::IpcReadOptions read_options()
{
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.memory_pool = limited_pool();
    options.use_threads = false;
    return options;
}

struct ipc_cursor : arrow_cursor {
    source_ptr source;
    std::shared_ptr<arrow::ipc::RecordBatchFileReader> file; /* One of these two is set. */
    std::shared_ptr<arrow::ipc::RecordBatchStreamReader> stream;
    int64_t size = 0, batch_rows = 1;
    bool has_footer = false; /* A part of one may follow the stream. */

    std::shared_ptr<arrow::RecordBatch> batch;
    int batches = 0;
    int64_t used = 0, earlier_rows = 0, batch_start = 0, batch_end = 0;
    double row_bytes = 0, undropped_bytes = 0;

    arrow::Status read_batch(arrow_problem &problem)
    {
        earlier_rows += batch ? batch->num_rows() : 0;
        batch = nullptr;
        used = 0;
        batch_start = batch_end;
        if (file && batches < file->num_record_batches()) {
            ARROW_ASSIGN_OR_RAISE(batch, file->ReadRecordBatch(batches++));
            batch_end = size / file->num_record_batches() * batches;
        } else if (stream) {
            const arrow::Status status = stream->ReadNext(&batch);
            ARROW_ASSIGN_OR_RAISE(batch_end, source->Tell());
            if (!status.ok() && batch_end == size)
                problem.kind = arrow_problem::PROBLEM_TRUNCATED;
            ARROW_RETURN_NOT_OK(status);
            if (!batch && batch_end < size && !has_footer)
                return arrow::Status::Invalid(size - batch_end, " bytes follow the stream's end");
        }
        if (!batch)
            return arrow::Status::OK();
        if (batch->num_rows() < 0 || batch->num_rows() > MAX_ROWS_PER_BYTE * size - earlier_rows) {
            problem.kind = arrow_problem::PROBLEM_TOO_LARGE;
            return arrow::Status::Invalid("a record batch claims ", batch->num_rows(), " rows");
        }
        arrow::Status status = batch->ValidateFull();
        if (!status.ok()) {
            problem.first_row = static_cast<uint64_t>(earlier_rows);
            problem.row_count = static_cast<uint64_t>(used = batch->num_rows());
        }
        row_bytes = static_cast<double>(arrow::util::TotalBufferSize(*batch) + 1) /
                    static_cast<double>(batch->num_rows() + 1);
        return status;
    }

    arrow::Status read(uint64_t, owned_rows &rows, arrow_problem &problem) override
    {
        while (!batch || used == batch->num_rows()) {
            ARROW_RETURN_NOT_OK(read_batch(problem));
            if (!batch)
                return arrow::Status::OK();
        }
        const double most = std::min(SLICE_BYTES / row_bytes + 1, static_cast<double>(batch_rows));
        rows.batch = batch->Slice(used, static_cast<int64_t>(most));
        used += rows.batch->num_rows();
        const double share = static_cast<double>(used) / static_cast<double>(batch->num_rows());
        rows.position = static_cast<uint64_t>(
            batch_start +
            static_cast<int64_t>(share * static_cast<double>(batch_end - batch_start)));
        undropped_bytes += most * row_bytes;
        if (undropped_bytes > BYTES_BETWEEN_DROPS) {
            drop_mapped_pages(source);
            undropped_bytes = 0;
        }
        return arrow::Status::OK();
    }
};

struct ipc_file : arrow_file {
    source_ptr source;

    size_t group_count() const override
    {
        return 1;
    }

    uint64_t group_rows(size_t) const override
    {
        return UNKNOWN_ROWS;
    }

    uint64_t column_bytes(size_t, size_t) const override
    {
        return 0;
    }

    arrow::Result<std::unique_ptr<arrow_cursor>> open_cursor(arrow_part part) const override
    {
        auto cursor = std::make_unique<ipc_cursor>();
        cursor->source = source;
        cursor->batch_rows = static_cast<int64_t>(part.batch_rows);
        ARROW_ASSIGN_OR_RAISE(cursor->size, source->GetSize());
        const bool is_file = cursor->has_footer = container == CONTAINER_IPC_FILE;
        ARROW_ASSIGN_OR_RAISE(const auto end,
                              source->ReadAt(std::max<int64_t>(cursor->size - 6, 0), 6, true));
        if (is_file && end->ToString() == "ARROW1") {
            ARROW_ASSIGN_OR_RAISE(cursor->file,
                                  arrow::ipc::RecordBatchFileReader::Open(source, read_options()));
            return cursor;
        }
        ARROW_RETURN_NOT_OK(source->Seek(is_file ? FILE_MAGIC_SIZE : 0));
        ARROW_ASSIGN_OR_RAISE(cursor->stream,
                              arrow::ipc::RecordBatchStreamReader::Open(source, read_options()));
        return cursor;
    }
};

} // namespace

arrow::Result<std::unique_ptr<arrow_file>> open_ipc_file(const source_ptr &source,
                                                         arrow_container container)
{
    auto opened = std::make_unique<ipc_file>();
    opened->source = source;
    opened->container = container;
    ARROW_ASSIGN_OR_RAISE(const auto cursor, opened->open_cursor({}));
    const auto &own = static_cast<const ipc_cursor &>(*cursor);
    opened->schema = own.file ? own.file->schema() : own.stream->schema();
    /* The library does not tell a file's compression. Feather's is LZ4 unless it was turned off. */
    if (container == CONTAINER_IPC_FILE)
        opened->codecs.push_back(arrow::Compression::LZ4_FRAME);
    return opened;
}
