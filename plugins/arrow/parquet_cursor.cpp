#include "plugins/arrow/parquet_cursor.h"

#include <algorithm>
#include <numeric>

arrow::Status parquet_cursor::decode_next(column_set &set) const
{
    const uint64_t first_row = set.next_batch * batch_rows;
    const uint64_t count = std::min(batch_rows, group_rows - first_row);
    ARROW_ASSIGN_OR_RAISE(const auto columns, set.batches->Next());
    if (!columns || static_cast<uint64_t>(columns->num_rows()) != count)
        return arrow::Status::Invalid("a column has too few values");
    ARROW_RETURN_NOT_OK(columns->Validate());
    std::erase_if(set.lost_pages, [first_row](const arrow_problem &page) {
        return page.first_row + page.row_count <= first_row;
    });
    set.waiting[set.next_batch] = {columns, set.lost_pages};
    set.next_batch++;
    return arrow::Status::OK();
}

/* The caller holds the set's lock. Earlier batches are decoded too, so that no thread ever waits
 * for one that has not started. */
void parquet_cursor::decode_until(column_set &set, uint64_t batch) const
{
    while (set.batches && set.next_batch <= batch) {
        const arrow::Status status = status_of([&] { return decode_next(set); });
        if (!status.ok()) {
            describe_status(status, set.failure);
            begin_call();
        }
        /* The reader holds a whole page of each column, which may be large. */
        if (!status.ok() || set.next_batch * batch_rows >= group_rows)
            set.batches.reset();
    }
}

/* A set that another thread is decoding is left for later, unless all remaining sets are. */
std::vector<decoded_set> parquet_cursor::take_batch(uint64_t batch)
{
    std::vector<decoded_set> taken(sets.size());
    std::deque<size_t> left(sets.size());
    std::iota(left.begin(), left.end(), 0);
    for (size_t busy = 0; !left.empty(); left.pop_front()) {
        column_set &set = sets[left.front()];
        std::unique_lock lock(set.lock, std::try_to_lock);
        if (!lock && ++busy < left.size()) {
            left.push_back(left.front());
            continue;
        }
        if (!lock)
            lock.lock();
        busy = 0;
        decode_until(set, batch);
        if (auto decoded = set.waiting.extract(batch))
            taken[left.front()] = std::move(decoded.mapped());
    }
    return taken;
}

arrow::Status parquet_cursor::read(uint64_t batch, owned_rows &rows, arrow_problem &problem)
{
    const std::vector<decoded_set> taken = take_batch(batch);
    const column_set *failed = nullptr; /* A set that has failed no longer changes. */
    arrow::ArrayDataVector columns;
    for (size_t i = 0; i < sets.size(); i++) {
        if (!taken[i].columns) {
            failed = failed && failed->next_batch <= sets[i].next_batch ? failed : &sets[i];
            continue;
        }
        std::ranges::copy(taken[i].columns->column_data(), std::back_inserter(columns));
        std::ranges::copy(taken[i].lost_pages, std::back_inserter(rows.problems));
    }
    /* Only the first batch that fails reports it, along with all later rows. */
    if (failed && failed->next_batch == batch) {
        problem = failed->failure;
        return arrow::Status::Invalid(problem.message);
    }
    if (!failed)
        rows.batch =
            arrow::RecordBatch::Make(schema, taken[0].columns->num_rows(), std::move(columns));
    return arrow::Status::OK();
}
