/* Writes games as KIF, each to a file of its own. */
#include <inttypes.h>

#include "formats/common/file_names.h"
#include "formats/shogi/games/kif.h"
#include "kernels/shogi/replay.h"

static const char *const side_names[] = {"先手", "後手"};

struct kif_writer {
    struct writer base;
    struct sink *sink;
    uint64_t games;
    struct buffer name, text;
};

static void write_hand(const struct shogi_position *position, int side, struct buffer *out)
{
    buffer_printf(out, "%sの持駒：%s", side_names[side],
                  all_zero(position->hands[side], SHOGI_HAND_KINDS) ? "なし" : "");
    for (int index = SHOGI_HAND_KINDS - 1; index >= 0; index--) {
        const int count = position->hands[side][index];
        if (count > 0)
            buffer_printf(out, "%s%s%s　", kif_piece_name(shogi_hand_kind(index), true),
                          count >= 10 ? "十" : "",
                          count > 1 && count % 10 ? kif_rank_name(count % 10) : "");
    }
    buffer_print(out, "\n");
}

static void write_diagram(const struct shogi_position *position, struct buffer *out)
{
    const char *frame = "+---------------------------+\n";
    write_hand(position, SHOGI_WHITE, out);
    buffer_printf(out, "  ９ ８ ７ ６ ５ ４ ３ ２ １\n%s", frame);
    for (int rank = 0; rank < 9; rank++) {
        buffer_print(out, "|");
        for (int file = 8; file >= 0; file--) {
            const int piece = position->board[9 * file + rank];
            buffer_printf(out, "%c%s", piece && shogi_side_of(piece) ? 'v' : ' ',
                          kif_piece_name(shogi_type_of(piece), true));
        }
        buffer_printf(out, "|%s\n", kif_rank_name(rank + 1));
    }
    buffer_print(out, frame);
    write_hand(position, SHOGI_BLACK, out);
    buffer_printf(out, "%s番\n", side_names[position->turn]);
}

static void write_move(const struct shogi_position *position, unsigned move, int last_to,
                       struct buffer *out)
{
    const int to = shogi_move_to(move);
    const int from = shogi_move_from(move);
    if (to == last_to)
        buffer_print(out, "同　");
    else
        buffer_printf(out, "%s%s", kif_file_name(to / 9 + 1), kif_rank_name(to % 9 + 1));
    if (shogi_move_is_drop(move))
        buffer_printf(out, "%s打\n", kif_piece_name(from - SHOGI_DROP_ORIGIN, false));
    else
        buffer_printf(out, "%s%s(%d%d)\n",
                      kif_piece_name(shogi_type_of(position->board[from]), false),
                      move & SHOGI_APERY_PROMOTES ? "成" : "", from / 9 + 1, from % 9 + 1);
}

static void write_ending(const struct game *game, int turn, size_t number, struct buffer *out)
{
    const enum winner winner = game->winner == WINNER_INVALID ? WINNER_UNKNOWN : game->winner;
    const struct csa_ending *ending = best_csa_ending(kif_endings, winner, game->ending, turn);
    buffer_printf(out, "%4zu %s\nまで%zu手で", number, ending->name, number - 1);
    if (winner == WINNER_BLACK || winner == WINNER_WHITE)
        buffer_printf(out, "%sの勝ち\n", side_names[winner == WINNER_WHITE]);
    else
        buffer_printf(out, "%s\n", ending->name);
}

void write_kif_game(const struct game *game, const struct ply *plies, struct buffer *out)
{
    const size_t begun = begin_new_text(out);
    const size_t first = max_u64(game->start_ply, 1);
    struct shogi_position position = game->start.shogi;
    if (memcmp(&position, standard_opening(), sizeof position) == 0)
        buffer_print(out, "手合割：平手\n");
    else
        write_diagram(&position, out);
    buffer_print(out, "先手：\n後手：\n手数----指手---------消費時間--\n");
    for (size_t i = 0; i < game->ply_count; i++) {
        buffer_printf(out, "%4zu ", first + i);
        write_move(&position, plies[i].move, i ? shogi_move_to(plies[i - 1].move) : SHOGI_NO_SQUARE,
                   out);
        if (plies[i].has_score)
            buffer_printf(out, "*%d\n", plies[i].score);
        shogi_play(&position, plies[i].move);
    }
    write_ending(game, position.turn, first + game->ply_count, out);
    end_new_text(out, begun);
}

/* The second game of games.kif is games-2.kif. */
static bool begin_file(struct kif_writer *writer, const char *name, struct error *err)
{
    struct sink *sink = writer->sink;
    const size_t stem = file_name_stem(name);
    if (++writer->games == 1)
        return sink->begin(sink, name, true, err);
    if (!sink->is_folder)
        return fail(err,
                    "%s: a KIF file holds one game; name a folder that ends with a slash, and pass "
                    "--to kif to convert",
                    sink->name);
    writer->name.size = 0;
    buffer_printf(&writer->name, "%.*s-%" PRIu64 "%s", (int)stem, name, writer->games, name + stem);
    return writer->name.failed ? fail_memory(err)
                               : sink->begin(sink, buffer_text(&writer->name), true, err);
}

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    (void)reader;
    struct kif_writer *writer = (struct kif_writer *)base;
    struct sink *sink = writer->sink;
    const char *file = sink->is_folder ? name : sink->name;
    const bool is_utf8 = strncasecmp(file + file_name_stem(file), ".kifu", strlen(".kifu")) == 0;
    struct span text;
    bool is_new;
    for (struct span rest = span_of(packed->data, packed->size);
         take_text_piece(&rest, &text, &is_new);) {
        if (is_new && !is_utf8 && !encode_from_utf8(KIF_ENCODING, &text, &writer->text))
            return fail_errno(err, "cannot write text in " KIF_ENCODING);
        if (!begin_file(writer, name, err) || !sink->write(sink, text.at, span_size(text), err))
            return false;
    }
    return true;
}

static void close_writer(struct writer *base)
{
    struct kif_writer *writer = (struct kif_writer *)base;
    buffer_free(&writer->name);
    buffer_free(&writer->text);
    free(writer);
}

struct writer *open_kif_writer(struct sink *sink)
{
    struct kif_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct kif_writer){.base = {.add = add, .close = close_writer}, .sink = sink};
    return writer ? &writer->base : NULL;
}
