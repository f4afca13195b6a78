#include "formats/arrays/webdataset/webdataset.h"

#include "formats/arrays/schema/role_names.h"

enum {
    /* A gzipped field counts this many times its size, so that a batch cannot inflate too far. */
    GZIP_WEIGHT = 32,
};

/* Describes one member in the notes. Its name follows, and then a tail: a problem or sparse
 * data. */
struct note {
    size_t name_size, tail_size;
    size_t start, size; /* The data's place in the record. With a tail, `start` is unused. */
    enum rule rule;     /* RULE_COUNT if there is no problem. */
};

bool take_member(struct framed *record, struct sample_member *member)
{
    if (record->notes_size == 0)
        return false;
    struct note note;
    memcpy(&note, record->notes, sizeof note);
    const uint8_t *name = record->notes + sizeof note;
    const uint8_t *tail = name + note.name_size;
    *member = (struct sample_member){.name = (const char *)name,
                                     .data = note.tail_size ? tail : record->bytes + note.start,
                                     .size = note.size,
                                     .problem = note.rule == RULE_COUNT ? NULL : (const char *)tail,
                                     .rule = note.rule};
    record->notes = tail + note.tail_size;
    record->notes_size -= sizeof note + note.name_size + note.tail_size;
    return true;
}

/* The sample that is being gathered. */
struct draft {
    size_t stored_start, notes_start;
    uint64_t offset;
    size_t members;
    bool is_too_large;
    bool has_gap;
};

static void append_note(struct record_chunk *chunk, const char *name, struct note note,
                        const void *tail)
{
    note.name_size = strlen(name) + 1;
    buffer_append(&chunk->notes, &note, sizeof note);
    buffer_append(&chunk->notes, name, note.name_size);
    if (note.tail_size > 0)
        buffer_append(&chunk->notes, tail, note.tail_size);
}

static void add_problem(struct record_chunk *chunk, const char *name, enum rule rule,
                        const char *problem)
{
    append_note(chunk, name, (struct note){.tail_size = strlen(problem) + 1, .rule = rule},
                problem);
}

static void check_field_type(struct gatherer *gatherer, struct sample_reader *reader,
                             struct record_chunk *chunk)
{
    const char *name = gatherer->entry.name;
    const char *field = name + key_length(name) + 1;
    const struct field_type type = type_of_field(field);
    chunk->extra_weight += type.is_gzipped ? GZIP_WEIGHT * gatherer->entry.size : 0;
    if (gatherer->has_reported_unchecked || type.content > CONTENT_PICKLE ||
        is_resource_fork(name) || label_hint(field) == CLEAR_LABEL)
        return;
    gatherer->has_reported_unchecked = true;
    add_whole_finding(&reader->base.notices, RULE_UNCHECKED,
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
        &reader->base.notices, RULE_SEVERAL_MEMBERS,
        "the file has several %s, and the webdataset library reads only the first, so it "
        "loses the samples from %.200s on; `shardvet clean` writes them as one",
        is_xz ? "xz streams" : "gzip members", gatherer->entry.name);
}

static void add_member(struct gatherer *gatherer, struct record_chunk *chunk, struct draft *draft)
{
    const struct tar_entry *entry = &gatherer->entry;
    const size_t start = chunk->stored.size - draft->stored_start;
    const size_t held = start + chunk->notes.size - draft->notes_start;
    draft->has_gap |= draft->members > 0 && entry->offset != gatherer->next_offset;
    draft->offset = draft->members++ ? draft->offset : entry->offset;
    gatherer->next_offset = entry->offset + entry->raw_size;
    if (draft->is_too_large || draft->members > MAX_FIELDS ||
        held + max_u64(entry->raw_size, entry->size) > MAX_RECORD) {
        if (!draft->is_too_large)
            add_problem(chunk, entry->name, RULE_TOO_LARGE,
                        "a sample may have at most 1,024 members and 1 GiB");
        draft->is_too_large = true;
        draft->has_gap = true;
        return;
    }
    if (gatherer->damage.records) {
        add_problem(chunk, entry->name, gatherer->damage.rule, gatherer->damage.message);
        draft->has_gap = true;
        return;
    }
    buffer_append(&chunk->stored, entry->raw, entry->raw_size);
    const uintptr_t place = (uintptr_t)entry->data - (uintptr_t)entry->raw;
    const bool is_sparse = place > entry->raw_size;
    if (entry->kind == MEMBER_FILE)
        append_note(chunk, entry->name,
                    (struct note){.tail_size = is_sparse ? entry->size : 0,
                                  .start = is_sparse ? 0 : start + place,
                                  .size = entry->size,
                                  .rule = RULE_COUNT},
                    entry->data);
    else
        add_problem(chunk, entry->name, RULE_MISSING_PART,
                    "it is a link, which loaders skip; tar --dereference --hard-dereference "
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

/* Reads on to the next entry that belongs to a sample, or to damage or the end. */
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

/* A sample that the damage has truncated counts as part of the damage, not as a record. */
static void end_tar(struct gatherer *gatherer, const struct sample_reader *reader,
                    struct record_chunk *chunk, const struct draft *draft)
{
    const char *cut = gatherer->entry.name;
    struct damage *damage = &chunk->damage;
    *damage = gatherer->damage;
    chunk->is_last = true;
    if (draft->members == 0)
        return;
    const bool is_cut_short =
        damage->records && damage->rule != RULE_APPENDED_DATA &&
        (cut ? has_key(gatherer, cut) : draft->members < gatherer->last_member_count);
    if (!is_cut_short) {
        chunk_end_record(chunk, draft->offset);
        return;
    }
    const size_t torn = chunk->stored.size - draft->stored_start;
    damage->offset = damage->fails_dataset ? damage->offset : draft->offset;
    damage->lost_bytes += torn;
    damage->stored_bytes += (double)torn * stream_stored_ratio(reader->stream);
}

static bool count_sample_key(struct gatherer *gatherer, const struct record_chunk *chunk,
                             const struct draft *draft, struct error *err)
{
    const struct framed record = {.bytes = chunk->stored.data + draft->stored_start,
                                  .notes = chunk->notes.data + draft->notes_start,
                                  .notes_size = chunk->notes.size - draft->notes_start};
    return (!chunk->notes.failed &&
            count_dotted_keys(&gatherer->dotted_keys, record, draft->members)) ||
           fail_memory(err);
}

bool gather_sample(struct sample_reader *reader, struct record_chunk *chunk, struct error *err)
{
    struct gatherer *gatherer = &((struct webdataset_reader *)reader)->gatherer;
    if (!gatherer->tar)
        gatherer->tar = tar_stream_open(reader->stream, MAX_RECORD);
    if (!gatherer->tar)
        return fail_memory(err);
    const struct tar_entry *entry = &gatherer->entry;
    struct draft draft = {chunk->stored.size, .notes_start = chunk->notes.size};
    for (;; gatherer->has_step = false) {
        if (!look_ahead(gatherer, err))
            return false;
        if (gatherer->step == TAR_END) {
            end_tar(gatherer, reader, chunk, &draft);
            const bool is_counted = count_sample_key(gatherer, chunk, &draft, err);
            report_dotted_keys(&gatherer->dotted_keys, &reader->base.notices);
            return is_counted;
        }
        if (draft.members > 0 && !has_key(gatherer, entry->name))
            break;
        gatherer->key.size = 0;
        buffer_append(&gatherer->key, entry->name, key_length(entry->name));
        if (!buffer_reserve(&gatherer->key, 1))
            return fail_memory(err);
        add_member(gatherer, chunk, &draft);
        check_compression(gatherer, reader);
        if (entry->kind == MEMBER_FILE && !gatherer->damage.records)
            check_field_type(gatherer, reader, chunk);
    }
    chunk_end_record(chunk, draft.offset);
    chunk->is_closed = draft.has_gap || entry->offset != gatherer->next_offset;
    gatherer->last_member_count = draft.members;
    return count_sample_key(gatherer, chunk, &draft, err);
}

void free_gatherer(struct sample_reader *reader)
{
    struct gatherer *gatherer = &((struct webdataset_reader *)reader)->gatherer;
    tar_stream_close(gatherer->tar);
    buffer_free(&gatherer->key);
    strings_free(&gatherer->dotted_keys.last_fields);
}
