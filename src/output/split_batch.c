#include "src/output/split_batch.h"

#include "formats/registry.h"

struct dealer {
    struct encoder *encoder;
    struct conversion conversion;
    const struct codec *codec;
    const mark *marks;
    struct buffer *out;
};

/* Fills `faults` with the selection's, and FAULT_LEFT_OUT for the records of other sides. Returns
 * how many are kept. `marks` is NULL without a first pass. */
static size_t select_side(const struct selection *selection, const mark *marks, unsigned side,
                          fault_set *faults)
{
    size_t kept = 0;
    for (size_t i = 0; i < selection->records.count; i++) {
        faults[i] =
            selection->faults[i] | (marks && mark_side(marks[i]) != side ? FAULT_LEFT_OUT : 0);
        kept += !(faults[i] & selection->dropped);
    }
    return kept;
}

static void add_cut(struct dealer *dealer, struct cut cut, size_t first, size_t end)
{
    struct buffer *bytes = &dealer->encoder->cut;
    dealer->conversion.selection.first = first;
    dealer->conversion.selection.end = end;
    bytes->size = 0;
    if ((cut.records > 0 || cut.kind == CUT_WHOLE) &&
        !encode_records(dealer->encoder, &dealer->conversion, dealer->codec, bytes))
        dealer->out->failed = true;
    cut.size = bytes->size;
    /* An empty batch with nothing beside its records would begin a file that stays empty. */
    if (cut.size == 0 && dealer->conversion.selection.records.count == 0)
        return;
    buffer_append(dealer->out, &cut, sizeof cut);
    buffer_append(dealer->out, bytes->data, bytes->size);
}

/* A game is a unit even where none of it is kept here, as its rest may be. */
static void add_units(struct dealer *dealer, unsigned side)
{
    const struct selection *selection = &dealer->conversion.selection;
    const mark *marks = dealer->marks;
    const size_t count = selection->records.count;
    for (size_t first = 0, end; first < count; first = end) {
        struct cut cut = {marks && marks[first] & MARK_FOLLOWS ? CUT_REST : CUT_UNIT,
                          marks ? mark_side(marks[first]) : 0, .records = 0};
        for (end = first; end == first || (end < count && marks && marks[end] & MARK_FOLLOWS);
             end++)
            cut.records += selection_keeps(selection, end);
        if (cut.side == side && (cut.records > 0 || dealer->conversion.target->traits.keeps_games))
            add_cut(dealer, cut, first, end);
    }
}

static void deal_side(struct dealer *dealer, bool shuffles, unsigned side, size_t kept)
{
    const struct format *target = dealer->conversion.target;
    const size_t count = dealer->conversion.selection.records.count;
    /* What lies beside the records goes to every side, and shards are shuffled as they are written.
     */
    if (!shuffles || count == 0 || format_is_shards(target)) {
        if (kept > 0 || count == 0)
            add_cut(dealer, (struct cut){CUT_WHOLE, side, kept, 0}, 0, count);
        return;
    }
    dealer->codec = target->write->open_writer ? dealer->codec : NULL;
    if (target->record_size && !target->write->open_writer) {
        add_cut(dealer, (struct cut){CUT_RECORDS, side, kept, 0}, 0, count);
        return;
    }
    if (kept > 0 && target->write->open_writer)
        add_cut(dealer, (struct cut){CUT_WHOLE, side, 0, 0}, 0, 0);
    add_units(dealer, side);
}

bool deal_records(struct encoder *encoder, const struct conversion *conversion,
                  const struct codec *codec, const struct whole_options *options, const mark *marks,
                  struct buffer *out)
{
    struct dealer dealer = {encoder, *conversion, codec, marks, out};
    fault_set *faults =
        buffer_reuse(&encoder->side_faults, conversion->selection.records.count * sizeof *faults);
    dealer.conversion.selection.faults = faults;
    dealer.conversion.is_dealt = true;
    dealer.conversion.is_shuffled = options->shuffles;
    for (unsigned side = 0; faults && side < max_u64(options->side_count, 1); side++)
        deal_side(&dealer, options->shuffles, side,
                  select_side(&conversion->selection, marks, side, faults));
    return faults && !out->failed;
}
