#include "formats/io/plugins.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/words.h"

static char own_path[PATH_MAX];

/* A library may have been loaded by a relative path, so this runs before the folder can change. */
__attribute__((constructor)) static void find_own_path(void)
{
    Dl_info unused;
    struct link_map *map = NULL;
    if (dladdr1(own_path, &unused, (void **)&map, RTLD_DL_LINKMAP) && map->l_name[0] &&
        !realpath(map->l_name, own_path))
        own_path[0] = '\0';
}

bool find_plugin(const char *name, char path[PATH_MAX])
{
    char program[PATH_MAX];
    const char *own = own_path[0] ? own_path : realpath("/proc/self/exe", program);
    for (const char *const *up = WORDS("", "../"); own && *up; up++) {
        if (snprintf(path, PATH_MAX, "%.*s%slib/shardvet-plugins/%s",
                     (int)(path_last_part(own) - own), own, *up, name) < PATH_MAX &&
            access(path, R_OK) == 0)
            return true;
    }
    return false;
}

void describe_missing_plugin(struct damage *damage, const char *format)
{
    damage_set(
        damage, RULE_UNREAD_DATA, 0,
        "this shardvet has no plug-in for %s in lib/shardvet-plugins beside it; the wheel and "
        "the README's build have one",
        format);
    damage->fails_dataset = true;
}
