/* Applies the rules of legality.h to LANES piece lists at once. Each lane's board is rotated so
 * that Black is to move. This code never reports a position or a move as illegal: it marks any lane
 * that may break a rule as SHOGI_NEEDS_FULL_CHECK. */
#ifndef KERNELS_SHOGI_LANES_RULES_H
#define KERNELS_SHOGI_LANES_RULES_H

#include "kernels/shogi/lanes_attack.h"
#include "kernels/shogi/lanes_pieces.h"

/* The pieces on the board, as the side to move sees them. */
struct lane_boards {
    struct place_lanes place[SHOGI_SET_SIZE];
    vbytes mine[SHOGI_SET_SIZE];   /* The type of the mover's piece, or 0. */
    vbytes theirs[SHOGI_SET_SIZE]; /* The type of the opponent's piece, or 0. */
    struct place_lanes my_king, their_king;
    vbytes later_rays; /* The directions that lead to later slots. */
    vmask turned;
    int slots; /* No lane has a piece on the board in a later slot. */
};

struct lane_moves {
    struct place_lanes from, to; /* For a drop, `from` is a square that no piece has. */
    vbytes dropped;              /* The type that is dropped, or 0. */
    vmask promotes, missing, out_of_range;
};

enum {
    /* These coordinates are given to pieces off the board. They share no line with any square, and
     * are no knight's jump from one. look_up takes an index modulo 16 unless it is over 127, so a
     * smaller file number would be mistaken for a real one. */
    FAR_FILE = 150,
    FAR_RANK = 100,
};

#define RANKS_NEEDED_TABLE                                                                         \
    BYTE_TABLE(0, SHOGI_RANKS_NEEDED(SHOGI_PAWN), SHOGI_RANKS_NEEDED(SHOGI_LANCE),                 \
               SHOGI_RANKS_NEEDED(SHOGI_KNIGHT), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)

static ALWAYS_INLINE struct place_lanes turned_place(vmask turned, vbytes square)
{
    return place_of(pick(turned, 80 - square, square));
}

/* Fills in `boards`, and returns the lanes that have a dead piece or nifu. */
static ALWAYS_INLINE vmask set_up_boards(const struct piece_lists *lists,
                                         struct lane_boards *boards)
{
    const vmask turned = nonzero(lists->turn);
    const vbytes my_colour = keep(turned, splat(shogi_piece(SHOGI_WHITE, 0)));
    boards->turned = turned;
    boards->my_king = turned_place(turned, pick(turned, lists->king[1], lists->king[0]));
    boards->their_king = turned_place(turned, pick(turned, lists->king[0], lists->king[1]));
    boards->later_rays = pick(turned, splat(0x0f), splat(0xf0));

    /* Pieces come in file order, so each pawn need only be compared with its side's last pawn. */
    vbytes my_last_pawn = splat(-1);
    vbytes their_last_pawn = splat(-1);
    vbytes least_room = {0};
    vmask nifu = no_lanes();
    int slot = 0;
    for (; slot < SHOGI_SET_SIZE; slot++) {
        vmask on_board = ~negative(lists->square[slot]);
        if (!any(on_board))
            break;
        struct place_lanes place = turned_place(turned, lists->square[slot]);
        vbytes piece = keep(on_board, lists->piece[slot] ^ my_colour);
        vbytes mine = keep(less(piece, splat(16)), piece);
        vbytes theirs = subtract_to_zero(piece, splat(16));
        place.square = pick(on_board, place.square, splat(SHOGI_NO_SQUARE));
        place.file = pick(on_board, place.file, splat(FAR_FILE));
        place.rank = pick(on_board, place.rank, splat(FAR_RANK));
        boards->place[slot] = place;
        boards->mine[slot] = mine;
        boards->theirs[slot] = theirs;

        vbytes ahead = pick(nonzero(theirs), 8 - place.rank, place.rank);
        least_room = min_bytes(least_room, ahead - look_up(RANKS_NEEDED_TABLE, piece));

        vmask my_pawn = equal(mine, splat(SHOGI_PAWN));
        vmask their_pawn = equal(theirs, splat(SHOGI_PAWN));
        nifu |= (my_pawn & equal(place.file, my_last_pawn)) |
                (their_pawn & equal(place.file, their_last_pawn));
        my_last_pawn = pick(my_pawn, place.file, my_last_pawn);
        their_last_pawn = pick(their_pawn, place.file, their_last_pawn);
    }
    boards->slots = slot;
    return nifu | negative(least_room);
}

/* `first` points to the first record's move, which at least 14 bytes of the record precede. */
static ALWAYS_INLINE struct lane_moves read_moves(enum shogi_move_encoding encoding,
                                                  const uint8_t *first, size_t stride, vmask turned)
{
    vwords to_words[WORD_GROUPS];
    vwords from_words[WORD_GROUPS];
    vwords flag_words[WORD_GROUPS];
    FOR_EACH_GROUP (group) {
        /* The move is the last two of these 16 bytes, so nothing past the record is read. */
        vwords columns[4];
        load_columns(first + 2 - 16, stride, group, columns);
        to_words[group] = columns[3] >> 16 & 127;
        from_words[group] = columns[3] >> 23 & 127;
        flag_words[group] = columns[3] >> 30;
    }
    const vbytes to = narrow(to_words);
    const vbytes from = narrow(from_words);
    const vbytes flags = narrow(flag_words);
    const vmask bit14 = nonzero(flags & 1);
    const vmask bit15 = nonzero(flags & 2);
    const vmask past_board = less(splat(80), from);

    struct lane_moves moves;
    if (encoding == SHOGI_APERY_MOVE) {
        moves.dropped = subtract_to_zero(from, splat(SHOGI_DROP_ORIGIN));
        moves.promotes = bit14;
        moves.out_of_range = bit15;
    } else {
        moves.dropped = keep(bit14, from);
        moves.promotes = bit15;
        moves.out_of_range = past_board | (bit14 & ~nonzero(from));
    }
    moves.out_of_range |= less(splat(80), to) | less(splat(SHOGI_GOLD), moves.dropped);
    moves.missing = equal(from, to) & less(to, splat(4)) & ~nonzero(flags);
    moves.to = turned_place(turned, to);
    moves.from = turned_place(turned, from);
    moves.from.square = pick(nonzero(moves.dropped), splat(127), moves.from.square);
    return moves;
}

/* Returns each lane's SHOGI_HAND_ORDER and SHOGI_HANDICAP faults. Sets `held` in the lanes that
 * have the piece `wanted` in hand. */
static ALWAYS_INLINE vbytes count_hands(const struct piece_lists *lists, bool gold_may_be_last,
                                        vbytes wanted, vmask *held)
{
    /* Adding this to a piece gives a value that sorts in hand order. */
    const vbytes reorder = BYTE_TABLE(0, 0, 0, 0, 0, 1, 1, 0xfe, 0, 0, 0, 0, 0, 0, 0, 0);
    vbytes next_piece = splat(127);
    vbytes next_place = splat(127);
    vbytes type_disorder = {0};
    vbytes hand_disorder = {0};
    vbytes all_pieces = {0};
    *held = no_lanes();

    for (int slot = SHOGI_SET_SIZE - 1; slot >= 0; slot--) {
        vmask off_board = negative(lists->square[slot]);
        if (!any(off_board))
            break;
        vbytes piece = keep(off_board, lists->piece[slot]);
        vbytes place = piece + look_up(reorder, piece);
        type_disorder |= subtract_to_zero(piece, next_piece);
        hand_disorder |= subtract_to_zero(place, next_place);
        next_piece = piece;
        next_place = place;
        all_pieces |= piece;
        *held |= equal(piece, wanted);
    }
    vmask disorder = nonzero(hand_disorder);
    if (gold_may_be_last)
        disorder &= nonzero(type_disorder);
    return keep(disorder, splat(SHOGI_HAND_ORDER)) |
           keep(nonzero(all_pieces & splat(shogi_piece(SHOGI_BOX, 0))), splat(SHOGI_HANDICAP));
}

/* Returns the lanes where the opponent is in check, more than two pieces give check, or the kings
 * touch. White's moves are Black's reversed, so Black's tables serve both sides: the direction from
 * a king finds White's attackers, and the direction to a king finds Black's. */
static ALWAYS_INLINE vmask find_impossible_checks(const struct lane_boards *boards)
{
    struct rays on_theirs = {.first_is_nearest = ~boards->later_rays};
    for (int slot = 0; slot < boards->slots; slot++) {
        struct alignment line = alignment(boards->place[slot], boards->their_king);
        vbytes type = boards->mine[slot];
        add_to_rays(&on_theirs, line.direction, directions_of(type, line.adjacent));
        on_theirs.knights =
            count_where(line.knight_jump & equal(type, splat(SHOGI_KNIGHT)), on_theirs.knights);
    }
    struct rays on_mine = {.first_is_nearest = boards->later_rays};
    for (int slot = 0; slot < boards->slots; slot++) {
        struct alignment line = alignment(boards->my_king, boards->place[slot]);
        vbytes type = boards->theirs[slot];
        add_to_rays(&on_mine, line.direction, directions_of(type, line.adjacent));
        on_mine.knights =
            count_where(line.knight_jump & equal(type, splat(SHOGI_KNIGHT)), on_mine.knights);
    }
    return nonzero(on_theirs.attacking | on_theirs.knights) |
           less(splat(2), count_attackers(&on_mine)) |
           alignment(boards->my_king, boards->their_king).adjacent;
}

static ALWAYS_INLINE vmask find_king_attacked_after(const struct lane_boards *boards,
                                                    const struct lane_moves *moves)
{
    const vmask king_moves = equal(moves->from.square, boards->my_king.square);
    const struct place_lanes king =
        place_of(pick(king_moves, moves->to.square, boards->my_king.square));
    /* On its new square, the moved piece blocks attackers that are further along the same ray. */
    const vbytes shielded_ray = alignment(king, moves->to).direction;
    const vbytes shield_distance = absolute(moves->to.square - king.square);

    struct rays rays = {.first_is_nearest = boards->later_rays};
    for (int slot = 0; slot < boards->slots; slot++) {
        struct place_lanes place = boards->place[slot];
        struct alignment line = alignment(king, place);
        vbytes type = keep(~equal(place.square, moves->to.square), boards->theirs[slot]);
        vbytes shield =
            keep(less(shield_distance, absolute(place.square - king.square)), shielded_ray);
        add_to_rays(&rays, keep(~equal(place.square, moves->from.square), line.direction),
                    directions_of(type, line.adjacent) & ~shield);
        rays.knights =
            count_where(line.knight_jump & equal(type, splat(SHOGI_KNIGHT)), rays.knights);
    }
    return nonzero(rays.attacking | rays.knights) | alignment(king, boards->their_king).adjacent;
}

/* Describes the squares strictly between the origin and the destination of a sliding move. */
struct path {
    vbytes low, high;
    vbytes file_weight, line; /* On a rank or diagonal, rank + file_weight * file is `line`. */
    vmask along_file;         /* On a file, every square between `low` and `high` is on the path. */
};

static ALWAYS_INLINE struct path path_of(const struct lane_moves *moves, vbytes direction)
{
    struct path path = {
        .low = min_bytes(moves->from.square, moves->to.square),
        .high = max_bytes(moves->from.square, moves->to.square),
        .file_weight = keep(nonzero(direction & 0x24), splat(1)) |
                       keep(nonzero(direction & splat(0x81)), splat(-1)),
        .along_file = nonzero(direction & 0x18),
    };
    path.line = moves->to.rank + times_sign(moves->to.file, path.file_weight);
    return path;
}

static ALWAYS_INLINE vmask is_on_path(const struct path *path, struct place_lanes place)
{
    vmask on_line = equal(place.rank + times_sign(place.file, path->file_weight), path->line);
    return less(path->low, place.square) & less(place.square, path->high) &
           (on_line | path->along_file);
}

/* Returns the lanes whose move may be illegal for any reason other than the king's safety. */
static ALWAYS_INLINE vmask find_doubtful_moves(const struct lane_boards *boards,
                                               const struct lane_moves *moves, vmask held)
{
    const struct alignment line = alignment(moves->from, moves->to);
    const struct path path = path_of(moves, line.direction);

    vbytes moved = keep(equal(moves->from.square, boards->my_king.square), splat(SHOGI_KING));
    vbytes mine_there = {0};
    vbytes theirs_there = {0};
    vmask blocked = is_on_path(&path, boards->my_king) | is_on_path(&path, boards->their_king);
    vmask pawn_on_file = no_lanes();
    for (int slot = 0; slot < boards->slots; slot++) {
        struct place_lanes place = boards->place[slot];
        vmask there = equal(place.square, moves->to.square);
        moved = pick(equal(place.square, moves->from.square), boards->mine[slot], moved);
        mine_there = pick(there, boards->mine[slot], mine_there);
        theirs_there = pick(there, boards->theirs[slot], theirs_there);
        blocked |= is_on_path(&path, place);
        pawn_on_file |=
            equal(boards->mine[slot], splat(SHOGI_PAWN)) & equal(place.file, moves->to.file);
    }

    vmask reaches = (nonzero(line.direction & directions_of(moved, line.adjacent)) & ~blocked) |
                    (equal(moved, splat(SHOGI_KNIGHT)) & line.knight_jump);
    vmask may_promote = less(moved, splat(SHOGI_GOLD)) &
                        less(min_bytes(moves->from.rank, moves->to.rank), splat(3));
    vmask bad_board_move = ~reaches | (moves->promotes & ~may_promote);

    /* The full check decides whether a pawn drop that gives check is also mate. */
    vmask pawn_checks = equal(moves->to.square - 1, boards->their_king.square);
    vmask bad_drop = ~held | moves->promotes | nonzero(theirs_there) |
                     (equal(moves->dropped, splat(SHOGI_PAWN)) & (pawn_on_file | pawn_checks));

    vmask drops = nonzero(moves->dropped);
    vmask ends_dead = less(moves->to.rank, look_up(RANKS_NEEDED_TABLE, moved | moves->dropped));
    return moves->out_of_range | (drops & bad_drop) | (~drops & bad_board_move) |
           (ends_dead & ~moves->promotes) | nonzero(mine_there) |
           equal(moves->to.square, boards->my_king.square) |
           equal(moves->to.square, boards->their_king.square);
}

/* Fills in `boards` too. */
static ALWAYS_INLINE vmask find_undecided_positions(const struct piece_lists *lists,
                                                    struct lane_boards *boards)
{
    const vmask undecided = lists->unreadable | set_up_boards(lists, boards);
    return undecided | find_impossible_checks(boards);
}

/* `held` tells where the mover has the dropped piece in hand. A missing move counts as decided. */
static ALWAYS_INLINE vmask find_undecided_moves(const struct lane_boards *boards,
                                                const struct lane_moves *moves, vmask held)
{
    if (!any(~moves->missing))
        return no_lanes();
    return ~moves->missing &
           (find_doubtful_moves(boards, moves, held) | find_king_attacked_after(boards, moves));
}

static ALWAYS_INLINE vbytes mark_lanes(const struct shogi_layout *layout, bool gold_may_be_last,
                                       const uint8_t *records, const struct piece_lists *lists)
{
    struct lane_boards boards;
    vmask undecided = find_undecided_positions(lists, &boards);

    vmask held;
    vbytes marks;
    if (layout->move == SHOGI_NO_MOVE) {
        marks = count_hands(lists, gold_may_be_last, splat(0), &held);
    } else {
        const struct lane_moves moves =
            read_moves(layout->move, records + SHOGI_MOVE_OFFSET, layout->size, boards.turned);
        vbytes wanted = moves.dropped | keep(boards.turned, splat(shogi_piece(SHOGI_WHITE, 0)));
        marks = count_hands(lists, gold_may_be_last, wanted, &held) |
                keep(moves.missing, splat(SHOGI_MOVE_MISSING));
        undecided |= find_undecided_moves(&boards, &moves, held);
    }
    return pick(undecided, splat(SHOGI_NEEDS_FULL_CHECK), marks);
}

#endif
