/* KataGo's .npz, as its engine and its shuffler write it. */
#include "formats/go/go.h"

#include "base/text.h"
#include "formats/arrays/npy/writer.h"

static enum probe_score probe(const struct probe_data *data)
{
    return is_katago_member(first_npz_member(data)) ? PROBE_SURE : PROBE_NONE;
}

/* KataGo's shuffler takes files of several releases, and pads older rows. Shards cannot mix
 * them. */
static void allow_other_releases(struct schema *schema)
{
    for (size_t i = 0; i < field_count(schema); i++) {
        struct field *field = field_at(schema, i);
        field->may_widen = strcmp(field->name, KATAGO_TARGET_ARRAY) == 0;
        field->is_optional = strcmp(field->name, KATAGO_Q_ARRAY) == 0 ||
                             strcmp(field->name, KATAGO_METADATA_ARRAY) == 0;
    }
}

static bool form(struct column_reader *reader, struct damage *damage, struct error *err)
{
    reader->wants_whole_members = !in_prescan(reader->dataset);
    if (!list_npz(reader, damage, err) ||
        !(damage->records || form_known_schema_group(reader, &katago_known_schema, damage, err)))
        return false;
    if (damage->records) {
        notices_free(&reader->base.notices);
        return true;
    }
    struct array_group *group = BUFFER_ITEMS(&reader->array_groups, struct array_group);
    reader->base.prescan_is_brief = true;
    if (reader->dataset->purpose != PURPOSE_SHARDS)
        allow_other_releases(&group->schema);
    if (group->rows == 0)
        add_whole_finding(&reader->base.notices, RULE_EMPTY_FILE, "its arrays have no rows");
    if (!katago_is_current(&group->schema))
        add_note(&reader->base.notices,
                 "KataGo rows of an older encoding were checked for their shapes and for NaN "
                 "alone, as their planes and columns have other meanings.");
    return true;
}

/* Opening a member may inflate all of it, which costs too much when only the format is wanted. */
static bool open_katago(const struct opening *opening, struct reader **reader,
                        struct damage *damage, struct error *err)
{
    (void)damage;
    return columns_open_lazily(opening, form, reader, err);
}

/* The trainer skips a file of no rows. A file of no bytes has no format, and stays an error. */
static const struct severity_override severities[] =
    SEVERITIES_OF({RULE_EMPTY_FILE, SEVERITY_WARNING});

static enum probe_score probe_name(const char *name)
{
    return text_ends_with(name, ".npz") ? PROBE_WEAK : PROBE_NONE;
}

const struct format katago_format = {
    .name = "katago",
    .summary = "KataGo's Go training rows, in an .npz",
    .extensions = (const char *const[]){NULL},
    .family = &array_family,
    .traits = {.is_archive = true, .is_self_play = true, .has_known_schema = true},
    .probe = probe,
    .layout = {.probe_name = probe_name},
    .open = open_katago,
    .records = &stored_array_record_ops,
    .write = &(const struct write_ops){.open_writer = open_npz_writer},
    .severities = severities,
    .priv = &(const struct array_format){.format_group = "katago", .pack = pack_rows},
};
