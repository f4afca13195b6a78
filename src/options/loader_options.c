#include "src/options/options.h"

#include "base/numbers.h"
#include "formats/registry.h"
#include "formats/shards/tensor_batch.h"

static bool set_rank(struct sv_options *options, const char *value, struct error *err)
{
    return parse_count(value, &options->loader.rank) || fail(err, "it must be a number from 0 up");
}

static bool set_world_size(struct sv_options *options, const char *value, struct error *err)
{
    return (parse_count(value, &options->loader.world_size) && options->loader.world_size > 0) ||
           fail(err, "it must be a number from 1 up");
}

static bool set_features(struct sv_options *options, const char *value, struct error *err)
{
    struct buffer names = {0};
    options->loader.feature_family = NULL;
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        const struct feature_set *features = all_families[i]->shards->features;
        if (features)
            buffer_printf(&names, "%s%s", names.size ? " or " : "", features->name);
        if (features && strcmp(features->name, value) == 0)
            options->loader.feature_family = all_families[i];
    }
    const bool is_known =
        options->loader.feature_family || fail(err, "it must be %s", buffer_text(&names));
    buffer_free(&names);
    return is_known;
}

static bool set_targets(struct sv_options *options, const char *value, struct error *err)
{
    options->loader.wants_policy_alone = strcmp(value, "policy") == 0;
    return options->loader.wants_policy_alone || strcmp(value, "all") == 0 ||
           fail(err, "it must be all or policy");
}

static bool set_drop_last(struct sv_options *options, const char *value, struct error *err)
{
    (void)value, (void)err;
    options->loader.drops_last = true;
    return true;
}

static bool set_entering_king(struct sv_options *options, const char *value, struct error *err)
{
    (void)value, (void)err;
    options->loader.wants_entering_kings = true;
    return true;
}

/* Only the loader has these options, so they name no command. */
const struct option_info loader_option_table[] = {
    {"rank", "N", 0, "Which share of each epoch, from 0.", set_rank, OPTION_OF_RUN, 0},
    {"world-size", "N", 0, "How many shares there are.", set_world_size, OPTION_OF_RUN, 0},
    {"features", "NAME", 0, "A network's inputs and targets, in place of the shards' tensors.",
     set_features, OPTION_OF_RUN, 0},
    {"targets", "WHICH", 0, "all, or policy for the features' policy targets alone.", set_targets,
     OPTION_OF_RUN, 0},
    {"entering-king", NULL, 0, "Add the features' planes about entering kings.", set_entering_king,
     OPTION_OF_RUN, 0},
    {"drop-last", NULL, 0, "Leave out an epoch's last batch if it is short.", set_drop_last,
     OPTION_OF_RUN, 0},
    {0},
};
