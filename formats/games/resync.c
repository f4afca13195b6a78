#include "formats/games/format.h"

#include "formats/common/file_names.h"
#include "formats/common/resync.h"

#define FIRST_REACH (64 * KIB)

enum {
    SOUND_RUN = 8, /* A run needs this many plies, unless it ends with the data. */
};

/* Measures consecutive games until they have SOUND_RUN plies. `first` gets the first of them. */
static struct game_run measure_run(const struct game_format *format, struct view view,
                                   struct game_run *first)
{
    struct game_run run = *first = format->measure(view);
    for (struct game_run next = run;
         next.size > 0 && run.plies > 0 && run.plies < SOUND_RUN && run.size < view.size;) {
        next = format->measure(
            (struct view){view.bytes + run.size, view.size - run.size, view.is_last});
        run.size += next.size;
        run.plies = next.plies == SIZE_MAX ? SIZE_MAX : run.plies + next.plies;
    }
    return run;
}

struct run_search {
    const struct game_format *format;
    struct game_run *first;
};

static struct resync_step test_run(struct resync *search, struct view rest)
{
    const struct run_search *games = search->context;
    if (!games->format->starts_game(rest)) {
        /* No game starts further on in a run of one byte either, such as a file's hole. */
        const size_t length = repeated_bytes(rest.bytes, min_u64(rest.size, MAX_GAME - search->at));
        return (struct resync_step){.size = 1 + length - min_u64(length, MAX_START)};
    }
    const struct game_run run = measure_run(games->format, rest, games->first);
    const bool needs_more = !rest.is_last && (run.plies == SIZE_MAX ||
                                              (run.plies < SOUND_RUN && run.size == rest.size));
    if (needs_more && rest.size < MAX_GAME) {
        search->view_size = 2 * rest.size;
        return (struct resync_step){.size = 0};
    }
    const bool is_sound =
        run.size > 0 && run.plies > 0 && (run.plies >= SOUND_RUN || run.size == rest.size);
    return (struct resync_step){.size = !is_sound, .is_found = is_sound};
}

bool find_sound_run(const struct game_format *format, struct stream *stream, size_t from,
                    size_t *start, struct game_run *first)
{
    struct resync search = {.stream = stream,
                            .min_size = 1,
                            .view_size = FIRST_REACH,
                            .keeps_bytes = true,
                            .at = from,
                            .limit = MAX_GAME,
                            .context = &(struct run_search){format, first}};
    const bool is_found = resync(&search, test_run) == RESYNC_FOUND;
    *start = search.at;
    return is_found;
}

static bool has_sound_run(const struct game_format *format, struct view view)
{
    struct game_run first;
    const struct game_run run =
        format->starts_game(view) ? measure_run(format, view, &first) : (struct game_run){0};
    return run.plies == SIZE_MAX
               ? run.size > 0 || view.size >= KIB
               : run.plies >= SOUND_RUN || (run.plies > 0 && run.size == view.size);
}

enum probe_score probe_games(const struct format *format, const struct probe_data *data)
{
    const struct game_format *games = format->priv;
    const struct view view = {data->head, data->size, data->is_whole};
    if (has_sound_run(games, view))
        return PROBE_SURE;
    if (format_of_file_name(data->name) == format && games->starts_game(view))
        return PROBE_WEAK;
    for (size_t start = 1; data->expects_data && data->is_last_look && start < view.size; start++) {
        if (has_sound_run(games,
                          (struct view){view.bytes + start, view.size - start, view.is_last}))
            return PROBE_WEAK;
    }
    return PROBE_NONE;
}
