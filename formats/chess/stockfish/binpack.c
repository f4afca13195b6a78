/* Stockfish's .binpack: blocks of chains, each chain a position and the moves that follow it. */
#include "formats/chess/stockfish/block.h"

#include "formats/common/file_names.h"
#include "formats/io/unsupported_type.h"

/* A file whose start is damaged is known by its name and a later block, which may lie beyond the
 * probed bytes. */
static enum probe_score probe(const struct probe_data *data)
{
    const bool is_named = format_of_file_name(data->name) == &binpack_format;
    const size_t searched = is_named ? data->size : min_u64(data->size, BINPACK_MAGIC_SIZE);
    const uint8_t *magic = memmem(data->head, searched, BINPACK_MAGIC, BINPACK_MAGIC_SIZE);
    const bool is_block = magic && starts_block(magic, data->size - (size_t)(magic - data->head));
    if (magic == data->head)
        return is_block || is_named ? PROBE_SURE : data->expects_data ? PROBE_WEAK : PROBE_NONE;
    if (is_named && data->is_last_look && !data->is_whole &&
        !other_unsupported_type(data->head, data->size))
        return PROBE_WEAK;
    struct chess_chain chain = {.faults = CHESS_UNDECODABLE};
    if (is_named && data->size >= BINPACK_HEADER_SIZE + CHESS_STEM_SIZE)
        chess_kernels(SIMD_PORTABLE)->begin(&chain, data->head + BINPACK_HEADER_SIZE);
    return is_named && (is_block || chain.faults <= CHESS_PREFILTERED_FAULTS) ? PROBE_WEAK
                                                                              : PROBE_NONE;
}

static void check_all(const struct check_request *request)
{
    const struct block *block = request->records.decoded;
    chess_check_results(request, BUFFER_ITEMS(&block->entry_results, struct chess_entry_result));
}

static void check(const struct check_request *request)
{
    chess_filter_and_check(request, check_all);
}

static void decode(const struct compute *compute, const struct records *records, size_t first,
                   size_t count, void *opaque)
{
    (void)compute;
    struct chess_sample *samples = opaque;
    for (size_t i = 0; i < count; i++) {
        samples[i] = *block_sample(records->decoded, first + i);
        chess_normalise(&samples[i]);
    }
}

static void describe(const struct format *format, const struct records *records, size_t index,
                     fault_set fault, struct buffer *out)
{
    if (fault == CHESS_RESULT_RANGE)
        buffer_print(out, "the chain's result is 3, and must be 0 (draw), 1 (loss) or 2 (win)");
    else if (fault == CHESS_EN_PASSANT &&
             chess_en_passant_is_sound(&block_sample(records->decoded, index)->position))
        buffer_print(out, "two pawns are marked as open to capture en passant");
    else
        chess_describe(format, records, index, fault, out);
}

/* An entry does not start on a byte, so its offset is that of its chain. */
static void locate(const struct records *records, size_t index, fault_set fault,
                   struct location *place)
{
    (void)fault;
    const struct block *block = records->decoded;
    const size_t chain = block_chain_of(block, index);
    place->offset = block->offset + block_chain(block, chain)->start;
    place->game = block->first_chain + chain;
}

/* Each chain with a rejected record is copied whole, as a block of its own. */
static void copy(const struct records *records, size_t index, struct buffer *out)
{
    struct block *block = records->decoded;
    const size_t number = block_chain_of(block, index);
    const struct chain_place *chain = block_chain(block, number);
    if (out->size > 0 && block->last_copied == number)
        return;
    block->last_copied = number;
    buffer_print(out, BINPACK_MAGIC);
    buffer_append(out, &chain->size, sizeof chain->size);
    buffer_append(out, block->bytes.data + chain->start, chain->size);
}

const struct format binpack_format = {
    .name = "binpack",
    .summary = "Stockfish's chains of moves",
    .extensions = (const char *const[]){".binpack", NULL},
    .family = &chess_family,
    .traits = {.keeps_games = true},
    .fields = CHESS_STOCKFISH_FIELDS | CHESS_FIELD_GAME,
    .probe = probe,
    .open = binpack_open,
    .records = &(const struct record_ops){.check = check,
                                          .describe = describe,
                                          .show = chess_show,
                                          .locate = locate,
                                          .copy = copy,
                                          .decode = decode},
    .write = &(const struct write_ops){.open_writer = binpack_open_writer,
                                       .encode = binpack_encode,
                                       .rewrite = binpack_rewrite,
                                       .unwritable = CHESS_UNENCODABLE | CHESS_CASTLING_RIGHTS |
                                                     CHESS_EN_PASSANT | CHESS_PLY_RANGE,
                                       .uniform_fields = CHESS_FIELD_MOVE},
    .severities = stockfish_severities,
};
