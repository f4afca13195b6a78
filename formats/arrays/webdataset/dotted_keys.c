/* Finds shards whose keys were meant to have dots, such as cat.0.jpg and cat.0.cls. Loaders split a
 * name at its first dot, so they merge such samples, or give each sample fields of other names. */
#include <stdio.h>

#include "base/files.h"
#include "formats/arrays/webdataset/webdataset.h"

#define DIGITS "0123456789"

static const char *field_of(const char *name)
{
    return name + key_length(name) + 1;
}

/* Fields such as seg.png, or 0.jpg and 1.jpg for the views of one object, are ordinary. They differ
 * from the ends of keys in that they recur under numbered keys, and come with one label. */
static bool has_dotted_key(struct dotted_keys *seen, struct framed record, const char *first)
{
    const char *key = path_last_part(first);
    const size_t key_size = strcspn(key, ".");
    bool recurs = false;
    for (size_t i = 0; i < strings_count(&seen->last_fields); i++)
        recurs |= strcmp(strings_get(&seen->last_fields, i), field_of(first)) == 0;
    strings_free(&seen->last_fields);

    size_t labels = 0;
    bool are_numbered = true;
    for (struct sample_member member; take_member(&record, &member);) {
        const char *field = field_of(member.name);
        const struct field_type type = type_of_field(field);
        if (type.prefix_length == 0)
            return false;
        are_numbered &= strcspn(field, DIGITS) < type.prefix_length;
        labels += type.content == CONTENT_NUMBER && strcspn(field, DIGITS) < type.prefix_length;
        strings_add(&seen->last_fields, field);
    }
    const bool is_new =
        seen->members > 0 ? !recurs : are_numbered && strspn(key, DIGITS) < key_size;
    return is_new || labels > 1 || (are_numbered && strcspn(key, DIGITS) >= key_size);
}

bool count_dotted_keys(struct dotted_keys *seen, struct framed record, size_t members)
{
    struct sample_member first;
    struct framed rest = record;
    if (take_member(&rest, &first) && strchr(field_of(first.name), '.') &&
        has_dotted_key(seen, record, first.name)) {
        if (seen->dotted_members == 0)
            snprintf(seen->example, sizeof seen->example, "%s", path_last_part(first.name));
        seen->dotted_members += members;
    }
    seen->members += members;
    return !seen->last_fields.failed;
}

void report_dotted_keys(const struct dotted_keys *seen, struct buffer *notices)
{
    const int key_size = (int)strcspn(seen->example, ".");
    if (2 * seen->dotted_members > seen->members)
        add_whole_finding(
            notices, RULE_SCHEMA_MISMATCH,
            "the keys have dots in them, and the webdataset library splits a name at its first "
            "dot: \"%s\" is the field \"%s\" of the sample \"%.*s\"; replace the dots in the keys",
            seen->example, seen->example + key_size + (seen->example[key_size] != '\0'), key_size,
            seen->example);
}
