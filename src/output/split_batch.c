#include "src/output/encoder.h"

#include "formats/registry.h"

struct batch_splitter {
    struct encoder *encoder;
    struct conversion conversion;
    const struct codec *codec;
    const decision *decisions;
    struct buffer *out;
};

/* Copies the selection's faults, adding FAULT_LEFT_OUT for the records of other sides. Returns how
 * many records are kept. `decisions` is NULL if there was no first pass. */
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

static void add_segment(struct batch_splitter *splitter, struct segment segment, size_t first,
                        size_t end)
{
    struct buffer *bytes = &splitter->encoder->segment;
    splitter->conversion.selection.first = first;
    splitter->conversion.selection.end = end;
    bytes->size = 0;
    if ((segment.records > 0 || segment.kind == SEGMENT_WHOLE) &&
        !encode_records(splitter->encoder, &splitter->conversion, splitter->codec, bytes))
        splitter->out->failed = true;
    segment.size = bytes->size;
    /* A batch with neither records nor other content would start a file that stays empty. */
    if (segment.size == 0 && splitter->conversion.selection.records.count == 0)
        return;
    buffer_append(splitter->out, &segment, sizeof segment);
    buffer_append(splitter->out, bytes->data, bytes->size);
}

/* A game starts a unit even if this batch keeps none of it, because the next batch may. */
static void add_units(struct batch_splitter *splitter, unsigned side)
{
    const struct selection *selection = &splitter->conversion.selection;
    const decision *decisions = splitter->decisions;
    const size_t count = selection->records.count;
    for (size_t first = 0, end; first < count; first = end) {
        struct segment segment = {
            .kind = decisions && decisions[first] & DECIDED_FOLLOWS ? SEGMENT_REST : SEGMENT_UNIT,
            .side = decisions ? decision_side(decisions[first]) : 0};
        for (end = first;
             end == first || (end < count && decisions && decisions[end] & DECIDED_FOLLOWS); end++)
            segment.records += selection_keeps(selection, end);
        if (segment.side == side &&
            (segment.records > 0 || splitter->conversion.target->traits.keeps_games))
            add_segment(splitter, segment, first, end);
    }
}

static void split_side(struct batch_splitter *splitter, bool shuffles, unsigned side, size_t kept)
{
    const struct format *target = splitter->conversion.target;
    const size_t count = splitter->conversion.selection.records.count;
    /* Content other than records goes to every side. Shards are shuffled later, by shard_set. */
    if (!shuffles || count == 0 || format_is_shards(target)) {
        if (kept > 0 || count == 0)
            add_segment(splitter,
                        (struct segment){.kind = SEGMENT_WHOLE, .side = side, .records = kept}, 0,
                        count);
        return;
    }
    splitter->codec = target->write->open_writer ? splitter->codec : NULL;
    if (target->record_size && !target->write->open_writer) {
        add_segment(splitter,
                    (struct segment){.kind = SEGMENT_RECORDS, .side = side, .records = kept}, 0,
                    count);
        return;
    }
    if (kept > 0 && target->write->open_writer)
        add_segment(splitter, (struct segment){.kind = SEGMENT_WHOLE, .side = side}, 0, 0);
    add_units(splitter, side);
}

bool split_batch(struct encoder *encoder, const struct conversion *conversion,
                 const struct codec *codec, const struct dataset_options *options,
                 const decision *decisions, struct buffer *out)
{
    struct batch_splitter splitter = {.encoder = encoder,
                                      .conversion = *conversion,
                                      .codec = codec,
                                      .decisions = decisions,
                                      .out = out};
    fault_set *faults =
        buffer_reuse(&encoder->side_faults, conversion->selection.records.count * sizeof *faults);
    splitter.conversion.selection.faults = faults;
    splitter.conversion.is_split_up = true;
    splitter.conversion.is_shuffled = options->shuffles;
    for (unsigned side = 0; faults && side < max_u64(options->side_count, 1); side++)
        split_side(&splitter, options->shuffles, side,
                   select_side(&conversion->selection, decisions, side, faults));
    return faults && !out->failed;
}
