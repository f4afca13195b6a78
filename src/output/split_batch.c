#include "src/output/split_batch.h"

#include "formats/registry.h"

struct batch_splitter {
    struct encoder *encoder;
    struct conversion conversion;
    const struct codec *codec;
    const decision *decisions;
    struct buffer *out;
};

/* Fills `faults` with the selection's, and FAULT_LEFT_OUT for the records of other sides. Returns
 * how many are kept. `decisions` is NULL without a first pass. */
static size_t select_side(const struct selection *selection, const decision *decisions,
                          unsigned side, fault_set *faults)
{
    size_t kept = 0;
    for (size_t i = 0; i < selection->records.count; i++) {
        faults[i] = selection->faults[i] |
                    (decisions && decision_side(decisions[i]) != side ? FAULT_LEFT_OUT : 0);
        kept += !(faults[i] & selection->dropped);
    }
    return kept;
}

static void add_cut(struct batch_splitter *batch_splitter, struct cut cut, size_t first, size_t end)
{
    struct buffer *bytes = &batch_splitter->encoder->cut;
    batch_splitter->conversion.selection.first = first;
    batch_splitter->conversion.selection.end = end;
    bytes->size = 0;
    if ((cut.records > 0 || cut.kind == CUT_WHOLE) &&
        !encode_records(batch_splitter->encoder, &batch_splitter->conversion, batch_splitter->codec,
                        bytes))
        batch_splitter->out->failed = true;
    cut.size = bytes->size;
    /* An empty batch with nothing beside its records would begin a file that stays empty. */
    if (cut.size == 0 && batch_splitter->conversion.selection.records.count == 0)
        return;
    buffer_append(batch_splitter->out, &cut, sizeof cut);
    buffer_append(batch_splitter->out, bytes->data, bytes->size);
}

/* A game is a unit even where none of it is kept here, as its rest may be. */
static void add_units(struct batch_splitter *batch_splitter, unsigned side)
{
    const struct selection *selection = &batch_splitter->conversion.selection;
    const decision *decisions = batch_splitter->decisions;
    const size_t count = selection->records.count;
    for (size_t first = 0, end; first < count; first = end) {
        struct cut cut = {decisions && decisions[first] & DECIDED_FOLLOWS ? CUT_REST : CUT_UNIT,
                          decisions ? decision_side(decisions[first]) : 0, .records = 0};
        for (end = first;
             end == first || (end < count && decisions && decisions[end] & DECIDED_FOLLOWS); end++)
            cut.records += selection_keeps(selection, end);
        if (cut.side == side &&
            (cut.records > 0 || batch_splitter->conversion.target->traits.keeps_games))
            add_cut(batch_splitter, cut, first, end);
    }
}

static void split_side(struct batch_splitter *batch_splitter, bool shuffles, unsigned side,
                       size_t kept)
{
    const struct format *target = batch_splitter->conversion.target;
    const size_t count = batch_splitter->conversion.selection.records.count;
    /* What lies beside the records goes to every side, and shards are shuffled as they are written.
     */
    if (!shuffles || count == 0 || format_is_shards(target)) {
        if (kept > 0 || count == 0)
            add_cut(batch_splitter, (struct cut){CUT_WHOLE, side, kept, 0}, 0, count);
        return;
    }
    batch_splitter->codec = target->write->open_writer ? batch_splitter->codec : NULL;
    if (target->record_size && !target->write->open_writer) {
        add_cut(batch_splitter, (struct cut){CUT_RECORDS, side, kept, 0}, 0, count);
        return;
    }
    if (kept > 0 && target->write->open_writer)
        add_cut(batch_splitter, (struct cut){CUT_WHOLE, side, 0, 0}, 0, 0);
    add_units(batch_splitter, side);
}

bool split_batch(struct encoder *encoder, const struct conversion *conversion,
                 const struct codec *codec, const struct whole_options *options,
                 const decision *decisions, struct buffer *out)
{
    struct batch_splitter batch_splitter = {encoder, *conversion, codec, decisions, out};
    fault_set *faults =
        buffer_reuse(&encoder->side_faults, conversion->selection.records.count * sizeof *faults);
    batch_splitter.conversion.selection.faults = faults;
    batch_splitter.conversion.is_split_up = true;
    batch_splitter.conversion.is_shuffled = options->shuffles;
    for (unsigned side = 0; faults && side < max_u64(options->side_count, 1); side++)
        split_side(&batch_splitter, options->shuffles, side,
                   select_side(&conversion->selection, decisions, side, faults));
    return faults && !out->failed;
}
