/* The plug-in's table of functions, and those of them that read. */
#include <arrow/c/bridge.h>

#include "plugins/arrow/common.h"

arrow_file::~arrow_file()
{
    if (exported_schema.release)
        exported_schema.release(&exported_schema);
}

namespace
{

arrow_file *open_file(arrow_container container, int fd, uint64_t start, uint64_t size,
                      arrow_problem *problem)
{
    std::unique_ptr<arrow_file> file;
    const bool is_open = run_call(problem, [&]() -> arrow::Status {
        const bool is_parquet = container == CONTAINER_PARQUET;
        const source_ptr source = open_source(fd, start, size, !is_parquet);
        ARROW_ASSIGN_OR_RAISE(file, is_parquet ? open_parquet_file(source)
                                               : open_ipc_file(source, container));
        return arrow::ExportSchema(*file->schema, &file->exported_schema);
    });
    return is_open ? file.release() : nullptr;
}

arrow_cursor *open_cursor(const arrow_file *file, arrow_part part, arrow_problem *problem)
{
    std::unique_ptr<arrow_cursor> cursor;
    run_call(problem, [&] { return file->open_cursor(part).Value(&cursor); });
    return cursor.release();
}

arrow_rows *read_rows(arrow_cursor *cursor, uint64_t batch, arrow_problem *problem)
{
    std::unique_ptr<owned_rows> rows;
    const bool is_read = run_call(problem, [&]() -> arrow::Status {
        rows = std::make_unique<owned_rows>();
        ARROW_RETURN_NOT_OK(cursor->read(batch, *rows, *problem));
        rows->lost_pages = rows->problems.data();
        rows->lost_page_count = rows->problems.size();
        return rows->batch ? arrow::ExportRecordBatch(*rows->batch, &rows->array)
                           : arrow::Status::OK();
    });
    return is_read && rows->batch ? rows.release() : nullptr;
}

void close_rows(arrow_rows *rows)
{
    if (rows)
        rows->array.release(&rows->array);
    delete static_cast<owned_rows *>(rows);
}

arrow_plugin make_plugin()
{
    arrow_plugin plugin = {};
    plugin.version = SHARDVET_VERSION;
    plugin.open = open_file;
    plugin.schema = [](const arrow_file *file) { return &file->exported_schema; };
    plugin.group_count = [](const arrow_file *file) { return file->group_count(); };
    plugin.group_rows = [](const arrow_file *file, size_t group) {
        return file->group_rows(group);
    };
    plugin.column_bytes = [](const arrow_file *file, size_t group, size_t column) {
        return file->column_bytes(group, column);
    };
    plugin.close = [](arrow_file *file) { delete file; };
    plugin.open_cursor = open_cursor;
    plugin.read = read_rows;
    plugin.close_cursor = [](arrow_cursor *cursor) { delete cursor; };
    plugin.close_rows = close_rows;
    set_writing_functions(plugin);
    return plugin;
}

} // namespace

extern "C" __attribute__((visibility("default"))) const arrow_plugin shardvet_arrow_plugin =
    make_plugin();
