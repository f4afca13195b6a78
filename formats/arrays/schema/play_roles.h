/* Finds the fields of self-play data of any game, by their usual names. These roles come on top of
 * enum role, and do not change a field's title. */
#ifndef FORMATS_ARRAYS_SCHEMA_PLAY_ROLES_H
#define FORMATS_ARRAYS_SCHEMA_PLAY_ROLES_H

#include <stdbool.h>
#include <stddef.h>

struct array_options;
struct schema;

/* Several fields may make up the position. Each other role has at most one. */
enum play_role {
    NO_PLAY_ROLE,
    PLAY_POSITION,
    PLAY_POLICY,
    PLAY_VALUE,
    PLAY_LEGAL_MOVES,
    PLAY_ACTION,
    PLAY_GAME,
    PLAY_ROLES,
};

extern const char *const play_role_names[PLAY_ROLES];

/* True for the names that AlphaZero-style trainers give to arrays with a row for each position. */
bool name_suggests_self_play(const char *name);
/* Also true for the names of actions and games, and for those that other data has too. */
bool name_has_play_role(const char *name);
/* Tells whether the names of the fields show that they are self-play data. */
bool schema_is_of_self_play(const struct schema *schema);
/* schema_finish() calls this. */
void schema_find_play_roles(struct schema *schema, const struct array_options *options);
/* Returns NO_FIELD if there is none. */
size_t schema_find_play_role(const struct schema *schema, enum play_role role);

#endif
