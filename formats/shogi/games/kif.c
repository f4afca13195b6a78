/* Recognises KIF files. */
#include "formats/shogi/games/kif.h"
#include "formats/common/file_names.h"
#include "formats/io/archives/archive.h"
#include "formats/io/unsupported_type.h"

/* The line above the moves starts with 手数----, which is given here in UTF-8 and in CP932. */
static enum probe_score probe(const struct probe_data *data)
{
    if (has_better_explanation(data->head, data->size) ||
        archive_kind_of(data->head, data->size) != NO_ARCHIVE)
        return PROBE_NONE;
    const bool is_named = is_named_as(&kif_format, data->name);
    struct lines lines = {.view = {data->head, data->size, true}};
    for (struct line line; (is_named || data->expects_data || text_ends_with(data->name, ".txt")) &&
                           next_line(&lines, &line);) {
        if (span_starts(line.text, "手数----") || span_starts(line.text, "\x8e\xe8\x90\x94----"))
            return PROBE_SURE;
    }
    return is_named ? PROBE_WEAK : PROBE_NONE;
}

const struct format kif_format = {
    .name = "kif",
    .summary = "a shogi game as Japanese text, with Shogidokoro's scores",
    .extensions = (const char *const[]){".kif", ".kifu", NULL},
    .family = &shogi_family,
    .traits = {.is_text = true,
               .is_of_games = true,
               .has_game_lengths = true,
               .needs_every_ply = true,
               .keeps_games = true},
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_PLY | SHOGI_FIELD_GAME | SHOGI_FIELD_REASON,
    .probe = probe,
    .open = open_games,
    .records = &game_record_ops,
    .write =
        &(const struct write_ops){.open_writer = open_kif_writer, .unwritable = SHOGI_UNPLAYABLE},
    .priv = &(const struct game_format){.parse = parse_kif_game,
                                        .write = write_kif_game,
                                        .has_own_files = true},
};
