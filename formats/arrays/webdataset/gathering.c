#include "formats/arrays/webdataset/gathering.h"

#include "formats/arrays/schema/role_names.h"
#include "formats/arrays/webdataset/naming.h"

enum {
    /* Ends a batch before its gzipped fields could inflate to much. */
    GZIP_WEIGHT = 32,
};

/* In the notes, followed by the member's name and then by any problem or sparse data. */
struct note {
    size_t name_size, tail_size;
    size_t start, size; /* In the record, unless there is a tail. */
    enum rule rule;     /* RULE_COUNT without a problem. */
};

bool take_member(struct framed *record, struct sample_member *member)
{
    if (record->notes_size == 0)
        return false;
    struct note note;
    memcpy(&note, record->notes, sizeof note);
    const uint8_t *name = record->notes + sizeof note;
    const uint8_t *tail = name + note.name_size;
    *member = (struct sample_member){
        (const char *)name, note.tail_size ? tail : record->bytes + note.start, note.size,
        note.rule == RULE_COUNT ? NULL : (const char *)tail, note.rule};
    record->notes = tail + note.tail_size;
    record->notes_size -= sizeof note + note.name_size + note.tail_size;
    return true;
}

/* The sample under way. */
struct draft {
    size_t stored_start, notes_start;
    uint64_t offset;
    size_t members;
    bool is_too_large;
    bool has_gap;
};

static void add_note(struct stretch *stretch, const char *name, struct note note, const void *tail)
{
    note.name_size = strlen(name) + 1;
    buffer_append(&stretch->notes, &note, sizeof note);
    buffer_append(&stretch->notes, name, note.name_size);
    if (note.tail_size > 0)
        buffer_append(&stretch->notes, tail, note.tail_size);
}

static void add_problem(struct stretch *stretch, const char *name, enum rule rule,
                        const char *problem)
{
    add_note(stretch, name, (struct note){.tail_size = strlen(problem) + 1, .rule = rule}, problem);
}

static void heed_type(struct gatherer *gatherer, struct sample_reader *reader,
                      struct stretch *stretch)
{
    const char *name = gatherer->entry.name;
    const char *field = name + key_length(name) + 1;
    const struct field_type type = type_of_field(field);
    stretch->extra_weight += type.is_gzipped ? GZIP_WEIGHT * gatherer->entry.size : 0;
    if (gatherer->has_remarked || type.content > CONTENT_PICKLE || is_resource_fork(name) ||
        label_hint(field) == CLEAR_LABEL)
        return;
    gatherer->has_remarked = true;
    add_whole_finding(&reader->base.scoped_findings, RULE_UNCHECKED,
                      "fields such as \"%.100s\" %s, so their bytes are carried along unchecked",
                      field,
                      type.content == CONTENT_PICKLE ? "are pickles, which are never loaded"
                                                     : "are of no kind that is decoded");
}

/* Python's tarfile, through which the webdataset library streams, ends with the first gzip member
 * or xz stream. Further ones that hold only the tar's end blocks lose nothing. A zstd file reaches
 * the library through the zstd program, which reads all frames. */
static void check_compression(struct gatherer *gatherer, struct sample_reader *reader)
{
    const struct members *members = reader->stream->members;
    if (!members || gatherer->has_left_first_member || members_codec(members) == &zstd_codec ||
        gatherer->entry.offset + gatherer->entry.raw_size <= members_first_size(members))
        return;
    gatherer->has_left_first_member = true;
    const bool is_xz = members_codec(members) == &xz_codec;
    add_whole_finding(
        &reader->base.scoped_findings, RULE_SEVERAL_MEMBERS,
        "the file has several %s, and the webdataset library reads only the first, so it "
        "loses the samples from %.200s on; `shardvet clean` writes them as one",
        is_xz ? "xz streams" : "gzip members", gatherer->entry.name);
}

static void add_member(struct gatherer *gatherer, struct stretch *stretch, struct draft *draft)
{
    const struct tar_entry *entry = &gatherer->entry;
    const size_t start = stretch->stored.size - draft->stored_start;
    const size_t held = start + stretch->notes.size - draft->notes_start;
    draft->has_gap |= draft->members > 0 && entry->offset != gatherer->next_offset;
    draft->offset = draft->members++ ? draft->offset : entry->offset;
    gatherer->next_offset = entry->offset + entry->raw_size;
    if (draft->is_too_large || draft->members > MAX_FIELDS ||
        held + max_u64(entry->raw_size, entry->size) > MAX_RECORD) {
        if (!draft->is_too_large)
            add_problem(stretch, entry->name, RULE_TOO_LARGE,
                        "a sample may have at most 1,024 members and 1 GiB");
        draft->is_too_large = true;
        draft->has_gap = true;
        return;
    }
    if (gatherer->damage.records) {
        add_problem(stretch, entry->name, gatherer->damage.rule, gatherer->damage.message);
        draft->has_gap = true;
        return;
    }
    buffer_append(&stretch->stored, entry->raw, entry->raw_size);
    const uintptr_t place = (uintptr_t)entry->data - (uintptr_t)entry->raw;
    const bool is_sparse = place > entry->raw_size;
    if (entry->kind == MEMBER_FILE)
        add_note(stretch, entry->name,
                 (struct note){0, is_sparse ? entry->size : 0, is_sparse ? 0 : start + place,
                               entry->size, RULE_COUNT},
                 entry->data);
    else
        add_problem(stretch, entry->name, RULE_MISSING_PART,
                    "it is a link, which loaders pass over; tar --dereference --hard-dereference "
                    "stores the file");
}

static bool has_key(const struct gatherer *gatherer, const char *name)
{
    return key_length(name) == gatherer->key.size &&
           memcmp(name, gatherer->key.data, gatherer->key.size) == 0;
}

static bool is_field(const struct tar_entry *entry)
{
    return entry->kind != MEMBER_FOLDER && entry->kind != MEMBER_DEVICE &&
           key_length(entry->name) > 0;
}

/* Reads on to the next entry that is some sample's, or to damage or the end. */
static bool look_ahead(struct gatherer *gatherer, struct error *err)
{
    while (!gatherer->has_step) {
        gatherer->step = tar_stream_next(gatherer->tar, &gatherer->entry, &gatherer->damage, err);
        if (gatherer->step == TAR_FAILED)
            return false;
        gatherer->has_step = gatherer->step == TAR_END || is_field(&gatherer->entry) ||
                             (gatherer->damage.records && gatherer->damage.rule != RULE_TOO_LARGE);
    }
    return true;
}

/* A sample that the damage has cut short is part of it, and no record of its own. */
static void end_tar(struct gatherer *gatherer, const struct sample_reader *reader,
                    struct stretch *stretch, const struct draft *draft)
{
    const char *cut = gatherer->entry.name;
    struct damage *damage = &stretch->damage;
    *damage = gatherer->damage;
    stretch->is_last = true;
    if (draft->members == 0)
        return;
    const bool is_cut_short =
        damage->records && damage->rule != RULE_APPENDED_DATA &&
        (cut ? has_key(gatherer, cut) : draft->members < gatherer->last_member_count);
    if (!is_cut_short) {
        stretch_end_record(stretch, draft->offset);
        return;
    }
    const size_t torn = stretch->stored.size - draft->stored_start;
    damage->offset = damage->fails_dataset ? damage->offset : draft->offset;
    damage->lost_bytes += torn;
    damage->stored_bytes += (double)torn * stream_stored_share(reader->stream);
}

bool gather_sample(struct gatherer *gatherer, struct sample_reader *reader, struct stretch *stretch,
                   struct error *err)
{
    if (!gatherer->tar)
        gatherer->tar = tar_stream_open(reader->stream, MAX_RECORD);
    if (!gatherer->tar)
        return fail_memory(err);
    const struct tar_entry *entry = &gatherer->entry;
    struct draft draft = {stretch->stored.size, .notes_start = stretch->notes.size};
    for (;; gatherer->has_step = false) {
        if (!look_ahead(gatherer, err))
            return false;
        if (gatherer->step == TAR_END) {
            end_tar(gatherer, reader, stretch, &draft);
            return true;
        }
        if (draft.members > 0 && !has_key(gatherer, entry->name))
            break;
        gatherer->key.size = 0;
        buffer_append(&gatherer->key, entry->name, key_length(entry->name));
        if (!buffer_reserve(&gatherer->key, 1))
            return fail_memory(err);
        add_member(gatherer, stretch, &draft);
        check_compression(gatherer, reader);
        if (entry->kind == MEMBER_FILE && !gatherer->damage.records)
            heed_type(gatherer, reader, stretch);
    }
    stretch_end_record(stretch, draft.offset);
    stretch->is_closed = draft.has_gap || entry->offset != gatherer->next_offset;
    gatherer->last_member_count = draft.members;
    return true;
}

void gatherer_free(struct gatherer *gatherer)
{
    tar_stream_close(gatherer->tar);
    buffer_free(&gatherer->key);
}
