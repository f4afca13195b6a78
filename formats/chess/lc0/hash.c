/* Hashes Lc0 records, to find duplicates and leaks. */
#include "formats/chess/chess.h"
#include "formats/chess/lc0/lc0.h"
#include "formats/chess/lc0/reader.h"
#include "formats/chess/lc0/records.h"
#include "formats/common/dataset.h"

static struct digest digest_record(const struct records *records, size_t index)
{
    const size_t start = offsetof(struct lc0_sample, version);
    struct lc0_record record;
    lc0_analyse(records, index, &record);
    return digest_join(
        digest_of((const uint8_t *)&record.sample + start, sizeof record.sample - start, 0),
        digest_of(record.policy, LC0_POLICY_SIZE, 0));
}

void lc0_hash_records(const struct conversion *conversion, struct record_hash *hashes)
{
    const struct records *records = &conversion->selection.records;
    const struct lc0_batch *batch = records->decoded;
    for (size_t i = 0; i < records->count; i++) {
        struct chess_position position;
        hashes[i] = (struct record_hash){
            .game =
                batch ? batch->games[i] : ((const struct lc0_sample *)record_at(records, i))->game};
        if (!selection_keeps(&conversion->selection, i))
            continue;
        hashes[i].whole = digest_record(records, i);
        hashes[i].input =
            lc0_position_at(records, i, &position)
                ? chess_position_digest(position, conversion->dataset->compares_boards_alone)
                : hashes[i].whole;
    }
}
