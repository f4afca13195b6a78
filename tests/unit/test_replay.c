/* Every prefilter of the replay must agree with the portable rules. */
#include "kernels/shogi/move_prefilter.h"
#include "tests/unit/damage.h"
#include "tests/unit/suites.h"

enum {
    SWEPT_POSITIONS = 150,
    WALKS = 40,
    MAX_WALK = 150,
    ONE_VISIT = 1 << 16,
};

struct list {
    uint32_t entries[SHOGI_MAX_MOVES];
    size_t count;
};

static struct shogi_replay replays[SIMD_LEVELS];

static const struct shogi_position *start_anywhere(struct damager *damager)
{
    const struct shogi_sample *samples = BUFFER_ITEMS(&damager->sound, struct shogi_sample);
    const struct shogi_position *position =
        &samples[random_below(damager, damager->sound.size / sizeof *samples)].position;
    for (enum simd_level simd = SIMD_PORTABLE; simd <= simd_best(); simd++)
        shogi_replay_start(&replays[simd], position, simd);
    return position;
}

static void assert_checked(unsigned move, const uint32_t *entries, size_t count, uint32_t faults)
{
    const struct shogi_candidates candidates = {(const uint8_t *)entries, count};
    for (enum simd_level simd = SIMD_PORTABLE; simd <= simd_best(); simd++) {
        if (shogi_replay_check(&replays[simd], move, candidates) != faults)
            ck_abort_msg("%s differs on move %u with %zu candidates", simd_name(simd), move, count);
    }
}

static void assert_narrow_move_prefilters_agree(const struct shogi_replay *replay,
                                                unsigned first_move)
{
    const int side = replay->position.turn;
    const struct shogi_move_prefilter move_prefilter = {
        replay->occupied,     ~(shogi_squares)0,       replay->tables,
        replay->movers[side], replay->obstacles[side], side};
    uint32_t list[SHOGI_MOVE_PREFILTER_WIDTH];
    for (unsigned i = 0; i < SHOGI_MOVE_PREFILTER_WIDTH; i++)
        list[i] = (first_move + i) | ONE_VISIT;
    const uint32_t held = shogi_move_prefilter_portable(&move_prefilter, (const uint8_t *)list,
                                                        SHOGI_MOVE_PREFILTER_WIDTH);
#ifdef __x86_64__
    if (simd_best() >= SIMD_AVX2 &&
        shogi_move_prefilter_avx2(&move_prefilter, (const uint8_t *)list,
                                  SHOGI_MOVE_PREFILTER_WIDTH) != held)
        ck_abort_msg("the move prefilters differ from move %u on", first_move);
#endif
    (void)held;
}

START_TEST(the_replay_judges_every_move_value_as_the_rules_do)
{
    struct damager damager = damager_open(1);
    for (int round = 0; round < SWEPT_POSITIONS; round++) {
        const struct shogi_position *position = start_anywhere(&damager);
        for (unsigned move = 0; move <= UINT16_MAX; move++) {
            if (move % SHOGI_MOVE_PREFILTER_WIDTH == 0)
                assert_narrow_move_prefilters_agree(&replays[SIMD_PORTABLE], move);
            assert_checked(move, NULL, 0, shogi_move_faults(position, move));
        }
    }
    buffer_free(&damager.sound);
}
END_TEST

/* Lists the legal moves in a random order, and tries those that only the king's safety forbids. */
static void list_moves(struct damager *damager, const struct shogi_position *position,
                       struct list *list)
{
    list->count = 0;
    for (unsigned move = 0; move < SHOGI_MOVE_VALUES; move++) {
        if (shogi_move_is_missing(move) || !shogi_move_in_range(move))
            continue;
        const enum shogi_legality ruling = shogi_move_legality(position, move);
        if (ruling == SHOGI_KING_ATTACKED || ruling == SHOGI_DROP_NIFU ||
            ruling == SHOGI_DROP_PAWN_MATE || ruling == SHOGI_PATH_BLOCKED)
            assert_checked(move, NULL, 0, SHOGI_MOVE_ILLEGAL);
        if (ruling != SHOGI_LEGAL)
            continue;
        const size_t place = random_below(damager, (uint32_t)++list->count);
        list->entries[list->count - 1] = list->entries[place];
        list->entries[place] = move | ONE_VISIT;
    }
}

static void assert_flaws_found(struct damager *damager, struct list list)
{
    const unsigned move = (uint16_t)list.entries[0];
    assert_checked(move, list.entries, list.count, 0);
    if (list.count < 2)
        return;
    const size_t count = 2 + random_below(damager, (uint32_t)list.count - 1);
    const size_t one = random_below(damager, (uint32_t)count);
    const size_t other = (one + 1 + random_below(damager, (uint32_t)count - 1)) % count;
    const uint32_t kept = list.entries[one];
    list.entries[one] = list.entries[other] + ONE_VISIT;
    assert_checked(move, list.entries, count, SHOGI_CANDIDATE_REPEATED);
    list.entries[one] = kept | SHOGI_APERY_UNUSED;
    assert_checked(move, list.entries, count, SHOGI_CANDIDATE_ILLEGAL);
    list.entries[one] = kept;
    for (size_t i = 0; i < count; i++)
        list.entries[i] &= i == one ? UINT32_MAX : UINT16_MAX;
    assert_checked(move, list.entries, count, 0);
    list.entries[one] &= UINT16_MAX;
    assert_checked(move, list.entries, count, SHOGI_VISITS_ZERO);
}

START_TEST(the_replay_follows_random_games_and_finds_a_flaw_anywhere_in_a_list)
{
    static struct list list;
    struct damager damager = damager_open(2);
    size_t longest = 0;
    for (int walk = 0; walk < WALKS; walk++) {
        struct shogi_position position = *start_anywhere(&damager);
        for (int ply = 0; ply < MAX_WALK; ply++) {
            list_moves(&damager, &position, &list);
            if (list.count == 0)
                break;
            longest = max_u64(longest, list.count);
            assert_flaws_found(&damager, list);
            shogi_play(&position, (uint16_t)list.entries[0]);
            for (enum simd_level simd = SIMD_PORTABLE; simd <= simd_best(); simd++) {
                shogi_replay_play(&replays[simd], (uint16_t)list.entries[0]);
                ck_assert_mem_eq(&replays[simd].position, &position, sizeof position);
            }
        }
    }
    ck_assert_uint_gt(longest, (size_t)2 * SHOGI_WIDE_MOVE_PREFILTER_WIDTH);
    buffer_free(&damager.sound);
}
END_TEST

void add_replay_tests(TCase *tests)
{
    tcase_add_test(tests, the_replay_judges_every_move_value_as_the_rules_do);
    tcase_add_test(tests, the_replay_follows_random_games_and_finds_a_flaw_anywhere_in_a_list);
}
