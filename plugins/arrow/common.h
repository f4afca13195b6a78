/* What the parts of the Arrow plug-in share. */
#ifndef PLUGINS_ARROW_COMMON_H
#define PLUGINS_ARROW_COMMON_H

#include <arrow/c/abi.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/type_fwd.h>

#include "formats/arrays/arrow/plugin.h"

/* Rows as the plug-in keeps them. */
struct owned_rows : arrow_rows {
    std::shared_ptr<arrow::RecordBatch> batch;
    std::vector<arrow_problem> problems;
};

struct arrow_cursor {
    virtual ~arrow_cursor() = default;
    /* Leaves `rows.batch` empty at the end. On a failure it may say which rows are lost. */
    virtual arrow::Status read(uint64_t batch, owned_rows &rows, arrow_problem &problem) = 0;
};

struct arrow_file {
    arrow_container container = CONTAINER_PARQUET;
    std::shared_ptr<arrow::Schema> schema;
    ArrowSchema exported_schema = {};
    /* The compression of each leaf of a Parquet file, or of a whole IPC file. It may be empty. */
    std::vector<arrow::Compression::type> codecs;

    virtual ~arrow_file();
    virtual size_t group_count() const = 0;
    virtual uint64_t group_rows(size_t group) const = 0;
    virtual uint64_t column_bytes(size_t group, size_t column) const = 0;
    virtual arrow::Result<std::unique_ptr<arrow_cursor>> open_cursor(arrow_part part) const = 0;
};

using source_ptr = std::shared_ptr<arrow::io::RandomAccessFile>;

/* source.cpp */
source_ptr open_source(int fd, uint64_t start, uint64_t size, bool may_map);
/* Gives back the memory of the large buffer that was read last. Its bytes stay readable. */
void drop_mapped_pages(const source_ptr &source);
/* This pool refuses absurd sizes, and is all that the library allocates data from. */
arrow::MemoryPool *limited_pool();
/* Starts the count of the memory that one call on this thread may take, and forgets the cause of
 * its last failure. */
void begin_call();
void describe_status(const arrow::Status &status, arrow_problem &problem);
/* Returns the exception that is being handled as a status. */
arrow::Status status_of_exception();

template <typename Work> arrow::Status status_of(Work work)
{
    try {
        return work();
    } catch (...) {
        return status_of_exception();
    }
}

/* Runs one call of the interface, and lets no exception out. */
template <typename Work> bool run_call(arrow_problem *problem, Work work)
{
    *problem = {};
    begin_call();
    const arrow::Status status = status_of(work);
    if (!status.ok())
        describe_status(status, *problem);
    return status.ok();
}

/* parquet_file.cpp and ipc_file.cpp */
arrow::Result<std::unique_ptr<arrow_file>> open_parquet_file(const source_ptr &source);
arrow::Result<std::unique_ptr<arrow_file>> open_ipc_file(const source_ptr &source,
                                                         arrow_container container);

/* writing.cpp */
void set_writing_functions(arrow_plugin &plugin);

#endif
