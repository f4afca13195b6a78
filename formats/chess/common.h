/* What the formats of the chess family share. */
#ifndef FORMATS_CHESS_COMMON_H
#define FORMATS_CHESS_COMMON_H

#include "formats/chess/chess.h"
#include "formats/common/game_options.h"
#include "kernels/chess/prefilter.h"
#include "kernels/chess/stats.h"

/* A record with one of these faults cannot be converted to another format. */
#define CHESS_UNENCODABLE (CHESS_UNDECODABLE | CHESS_RESULT_RANGE | CHESS_FIELD_MISSING)

/* Returns the faults that do not apply to a record with only these fields. */
static inline fault_set chess_ignored_faults(field_set fields)
{
    return (fields & CHESS_FIELD_MOVE ? 0 : CHESS_MOVE_MISSING) |
           (fields & CHESS_FIELD_PLY ? 0 : CHESS_PLY_MISMATCH);
}

static ALWAYS_INLINE struct chess_counter chess_counter_begin(const struct check_request *request)
{
    return (struct chess_counter){
        .stats = request->stats,
        .ignored = chess_ignored_faults(request->fields),
        .uncounted = request->uncounted,
        .filters = filters_positions(request->filters) ? request->filters : NULL,
        .presets = request->presets,
        .drops_skips = request->target && !(request->target->fields & CHESS_FIELD_SKIPS) &&
                       !request->filters->keeps_all_plies,
        .drops_resultless = request->target && !(request->target->fields & CHESS_FIELD_GAPS),
    };
}

/* Takes back the fault of castling rights that are sound in Chess960. */
static inline unsigned chess_with_960(unsigned faults, const struct chess_sample *sample)
{
    return faults & CHESS_CASTLING_RIGHTS && !chess_invalid_rights(&sample->position)
               ? faults & ~(unsigned)CHESS_CASTLING_RIGHTS
               : faults;
}

/* filters.c: every format's `check` goes through the second of these. It decodes the records if the
 * first is true. */
bool chess_looks_at_boards(const struct check_request *request);
void chess_filter_and_check(const struct check_request *request,
                            void (*check)(const struct check_request *request));

/* marlin.c: returns all faults of a record of marlinformat. */
unsigned marlin_faults(const struct chess_kernels *kernels, const uint8_t *record,
                       struct chess_sample *sample);
/* Gives a record 0 to 4 points, by how much of it is right. */
unsigned marlin_points(const struct chess_kernels *kernels, const uint8_t *record);
/* Returns false for a fault that the decoded sample explains. */
bool describe_marlin(const uint8_t *record, fault_set fault, struct buffer *out);

/* Implements a format's `check`, given what the kernels found for each record. */
void chess_check_results(const struct check_request *request,
                         const struct chess_entry_result *results);

/* Clears an en-passant square where no capture is legal. Every `decode` does this last. */
void chess_normalise(struct chess_sample *sample);
struct chess_sample chess_sample_at(const struct format *format, const struct records *records,
                                    size_t index);

/* These implement a format's `describe` and `show` through its `decode`. */
void chess_describe(const struct format *format, const struct records *records, size_t index,
                    fault_set fault, struct buffer *out);
json_t *chess_show(const struct format *format, const struct records *records, size_t index);
void chess_describe_sample(const struct chess_sample *sample, fault_set fault, struct buffer *out);
json_t *chess_show_sample(const struct format *format, const struct chess_sample *sample);

#define CHESS_FIELD_LOOK (256 * KIB)

enum {
    CHESS_OPTIONAL_FIELDS = CHESS_FIELD_MOVE | CHESS_FIELD_PLY,
};

/* Tells from a file's first records whether it has moves and plies at all. A few damaged records
 * must not decide that for the rest. A file has a field if one sound record shows it, or half of
 * the others do. The counts start as zeros. */
struct field_counts {
    field_set proven;
    struct field_totals {
        size_t records, moves, plies;
        size_t false_plies; /* Counts plies of 0 or 1 that their position contradicts. */
    } aligned, misaligned;  /* Records with stray bits or material may be misaligned. */
};

static inline bool field_counts_are_settled(const struct field_counts *counts)
{
    return counts->proven == CHESS_OPTIONAL_FIELDS &&
           counts->aligned.plies >= counts->aligned.false_plies;
}

static inline bool counts_as_sound(fault_set faults)
{
    return faults <= CHESS_PREFILTERED_FAULTS && !(faults & CHESS_UNUSED_BITS);
}

static inline field_set chess_fields_shown(const struct chess_sample *sample)
{
    return (sample->move == CHESS_NO_MOVE ? 0 : CHESS_FIELD_MOVE) |
           (sample->targets.ply > 1 ? CHESS_FIELD_PLY : 0);
}

void field_counts_add(struct field_counts *counts, field_set shown, fault_set faults);
/* Returns the format's fields, less those that the file lacks. */
field_set fields_from_counts(const struct field_counts *counts, const struct format *format);

extern const struct severity_override stockfish_severities[], bullet_severities[];

enum {
    CHESS_TENSOR_COUNT = 13,
};

extern const struct tensor chess_tensors[CHESS_TENSOR_COUNT];

/* rows.c stores samples as rows of shards. `fields` are those that the sample has. */
void chess_add_row(const struct chess_sample *sample, field_set fields, int64_t game,
                   struct buffer *rows);
/* Returns those of the shard folder's `fields` that the row has. */
field_set chess_row_fields(const struct records *records, size_t index, field_set fields);
int64_t chess_row_game(const struct records *records, size_t index);

#endif
