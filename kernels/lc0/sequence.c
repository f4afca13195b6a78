/* Each rule sees only the records that the earlier rules keep. So dropping the bad records leaves
 * gaps, but a second check finds no new errors. */
#include "kernels/lc0/sequence.h"

#include <math.h>

#define RESULT_TOLERANCE 1e-5F

enum {
    /* An error or a warning about a pair needs this many links around the pair; see `support`. */
    SUPPORT_OF_ERROR = 2,
    SUPPORT_OF_WARNING = 3,
};

static void join(struct lc0_step *earlier, struct lc0_step *later)
{
    const bool are_close = earlier && later - earlier <= LC0_REACH;
    later->before = are_close ? earlier : NULL;
    later->link = are_close ? lc0_link_between(&earlier->ply, &later->ply) : LC0_UNLINKED;
    if (earlier)
        earlier->after = are_close ? later : NULL;
}

static enum lc0_link link_after(const struct lc0_step *step)
{
    return step->after ? step->after->link : LC0_UNLINKED;
}

/* Counts the links next to a pair, up to two on each side. The start or the end of the records
 * counts as one link. */
static int support(const struct lc0_step *earlier, const struct lc0_step *later)
{
    const int left = !earlier->before ? 1
                     : earlier->link == LC0_UNLINKED
                         ? 0
                         : 1 + (!earlier->before->before || earlier->before->link != LC0_UNLINKED);
    const int right = !later->after ? 1
                      : link_after(later) == LC0_UNLINKED
                          ? 0
                          : 1 + (!later->after->after || link_after(later->after) != LC0_UNLINKED);
    return left + right;
}

/* True for an unrelated record that lies between two consecutive plies of a game, or replaces one
 * ply. */
static bool is_unrelated_record(const struct lc0_step *step)
{
    const struct lc0_step *before = step->before;
    const struct lc0_step *after = step->after;
    if (!before || !after || step->link == LC0_SOUND_LINK || after->link == LC0_SOUND_LINK)
        return false;
    if (support(before, after) < SUPPORT_OF_WARNING)
        return false;
    return lc0_link_between(&before->ply, &after->ply) != LC0_UNLINKED ||
           (step->link == LC0_UNLINKED && after->link == LC0_UNLINKED &&
            lc0_plies_between(&before->ply, &after->ply) == 2 &&
            lc0_boards_are_near(&before->ply, &after->ply, 2));
}

static bool is_broken(enum lc0_link link)
{
    return link > LC0_SOUND_LINK;
}

/* True if the link is broken by more than a wrong played move. */
static bool is_mismatch(enum lc0_link link)
{
    return is_broken(link) && link != LC0_OTHER_MOVE;
}

static bool is_about_pieces(enum lc0_link link)
{
    return link == LC0_OTHER_BOARD || link == LC0_OTHER_HISTORY;
}

/* Tells whether the earlier record is to blame for a broken link. One bad record usually breaks the
 * links on both of its sides. */
static bool blames_earlier(const struct lc0_step *earlier, const struct lc0_step *later)
{
    const enum lc0_link next = link_after(later);
    if (later->link == LC0_OTHER_MOVE)
        return !is_about_pieces(next);
    if (earlier->link == LC0_OTHER_MOVE)
        return is_about_pieces(later->link);
    if (is_mismatch(earlier->link))
        return !is_mismatch(earlier->before->link) || !is_mismatch(next);
    /* The first record of a run has no earlier link to confirm it, so it is blamed if the next link
     * is sound. That link says nothing about the later record's en-passant square, or about its
     * clock if the next move resets the clock. */
    return earlier->link == LC0_UNLINKED && next == LC0_SOUND_LINK &&
           later->link != LC0_OTHER_EN_PASSANT &&
           (later->link != LC0_OTHER_CLOCK || later->after->ply.sample.rule50 > 0);
}

static enum lc0_warning warning_for(const struct lc0_step *earlier, const struct lc0_step *later)
{
    const struct lc0_sample *then = &earlier->ply.sample;
    const struct lc0_sample *now = &later->ply.sample;
    if (later->link == LC0_UNLINKED)
        return later - earlier == 1 && lc0_plies_between(&earlier->ply, &later->ply) > 1
                   ? LC0_PLIES_SKIPPED
                   : LC0_NO_WARNING;
    if (fabsf(then->result_q + now->result_q) > RESULT_TOLERANCE ||
        fabsf(then->result_d - now->result_d) > RESULT_TOLERANCE)
        return LC0_RESULT_CHANGES;
    return lc0_counts_down(then, now) && lc0_countdown(then, now) != 1 ? LC0_COUNTDOWN_JUMPS
                                                                       : LC0_NO_WARNING;
}

static void check_pair(struct lc0_step *earlier, struct lc0_step *later)
{
    const int links = support(earlier, later);
    if (is_broken(later->link) && links >= SUPPORT_OF_ERROR) {
        struct lc0_step *culprit = blames_earlier(earlier, later) ? earlier : later;
        if (culprit->broken_link == LC0_UNLINKED) {
            culprit->broken_link = later->link;
            culprit->broken_link_is_ahead = culprit == earlier;
        }
    } else if (links >= SUPPORT_OF_WARNING) {
        later->warning = warning_for(earlier, later);
    }
    if (later->link == LC0_SOUND_LINK && links >= SUPPORT_OF_ERROR &&
        lc0_move_is_untransposed(&earlier->ply, &later->ply))
        earlier->warning = LC0_MOVE_UNTRANSPOSED;
}

void lc0_check_sequence(struct lc0_step *steps, size_t count)
{
    struct lc0_step *const end = steps + count;
    struct lc0_step *last = NULL;
    for (struct lc0_step *step = steps; step < end; step++) {
        step->before = step->after = NULL;
        step->broken_link = LC0_UNLINKED;
        step->warning = LC0_NO_WARNING;
        if (!step->is_dropped) {
            join(last, step);
            last = step;
        }
    }
    for (struct lc0_step *step = steps; step < end; step++)
        step->is_unrelated = is_unrelated_record(step);
    for (struct lc0_step *step = steps; step < end; step++) {
        if (step->is_unrelated && step->after)
            join(step->before, step->after);
    }
    for (struct lc0_step *step = steps; step < end; step++) {
        if (step->before && !step->is_unrelated)
            check_pair(step->before, step);
    }
}

bool lc0_should_cut(struct lc0_game_cutter *game_cutter, const struct lc0_ply *ply)
{
    struct lc0_step pair[] = {{.ply = game_cutter->kept}, {.ply = *ply}};
    join(game_cutter->has_kept ? &pair[0] : NULL, &pair[1]);
    const enum lc0_link link = pair[1].link;
    const bool breaks = game_cutter->has_kept && !game_cutter->is_shuffled &&
                        (is_broken(link) || warning_for(&pair[0], &pair[1]) != LC0_NO_WARNING);
    game_cutter->is_trimming =
        breaks || (game_cutter->is_trimming && link == LC0_UNLINKED &&
                   (lc0_link_between(&game_cutter->trimmed, ply) != LC0_UNLINKED ||
                    lc0_plies_between(&game_cutter->trimmed, ply) > 0));
    *(game_cutter->is_trimming ? &game_cutter->trimmed : &game_cutter->kept) = *ply;
    if (!game_cutter->is_trimming) {
        game_cutter->is_shuffled = game_cutter->has_kept && link == LC0_UNLINKED;
        game_cutter->has_kept = true;
    }
    return game_cutter->is_trimming;
}

static bool read_ply(const struct lc0_sample *sample, struct lc0_ply *ply)
{
    ply->sample = *sample;
    return lc0_read_position(sample, &ply->position) == 0;
}

/* With `adjacent`, tells whether `later` is the next ply. Otherwise it may be any later ply. */
static bool are_of_one_game(const struct lc0_sample *earlier, const struct lc0_sample *later,
                            bool adjacent)
{
    struct lc0_ply then;
    struct lc0_ply now;
    if (lc0_countdown(earlier, later) == 1)
        return true;
    if (!read_ply(earlier, &then) || !read_ply(later, &now))
        return !adjacent;
    return lc0_link_between(&then, &now) != LC0_UNLINKED ||
           (!adjacent && lc0_plies_between(&then, &now) > 0);
}

bool lc0_begins_game(struct lc0_game_finder *finder, const struct lc0_sample *sample,
                     const struct lc0_sample *next)
{
    const bool was_in_run = finder->is_in_run;
    finder->is_in_run = next && are_of_one_game(sample, next, true);
    if (was_in_run && !finder->is_in_run) {
        finder->last = *sample;
        finder->has_last = true;
    }
    return finder->is_in_run && !was_in_run && finder->has_last &&
           !are_of_one_game(&finder->last, sample, false) &&
           !are_of_one_game(&finder->last, next, false);
}
