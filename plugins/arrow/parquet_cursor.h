/* Decodes a row group in batches. A column can only be decoded from front to back, so the columns
 * are divided into sets, and the threads that want different batches decode different sets at once.
 */
#ifndef PLUGINS_ARROW_PARQUET_CURSOR_H
#define PLUGINS_ARROW_PARQUET_CURSOR_H

#include <parquet/arrow/reader.h>

#include <deque>
#include <map>
#include <mutex>

#include "plugins/arrow/common.h"

using problem_list = std::vector<arrow_problem>;

/* What one set of columns adds to a batch. */
struct decoded_set {
    std::shared_ptr<arrow::RecordBatch> columns;
    problem_list lost_pages;
};

struct column_set {
    std::mutex lock; /* It guards all other members. */
    std::unique_ptr<arrow::RecordBatchReader> batches;
    problem_list lost_pages;
    uint64_t next_batch = 0;
    arrow_problem failure = {}; /* If it has a kind, `next_batch` could not be decoded. */
    std::map<uint64_t, decoded_set> waiting; /* No thread has taken these batches yet. */
};

struct parquet_cursor : arrow_cursor {
    std::unique_ptr<parquet::arrow::FileReader> file;
    std::deque<column_set> sets;
    std::shared_ptr<arrow::Schema> schema;
    uint64_t group_rows = 0, batch_rows = 1;

    arrow::Status read(uint64_t batch, owned_rows &rows, arrow_problem &problem) override;

  private:
    arrow::Status decode_next(column_set &set) const;
    void decode_until(column_set &set, uint64_t batch) const;
    std::vector<decoded_set> take_batch(uint64_t batch);
};

/* parquet_chunk.cpp: it throws as the library does. */
std::unique_ptr<parquet::PageReader> open_chunk(const source_ptr &source,
                                                const parquet::FileMetaData &file,
                                                const parquet::RowGroupMetaData &group, int leaf,
                                                const parquet::ReaderProperties &settings);

#endif
