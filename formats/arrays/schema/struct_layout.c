#include "formats/arrays/schema/struct_layout.h"

#include "base/numbers.h"
#include "base/words.h"
#include "formats/arrays/schema/schema.h"

#define MAX_HEADER (16 * MIB)

static bool read_setting(struct struct_layout *layout, const char *key, const char *value,
                         bool *aligns, struct error *err)
{
    uint64_t size;
    if (is_one_of(key, WORDS("pad", "header"))) {
        if (!parse_count(value, &size) || size > MAX_HEADER)
            return fail(err, "%s= takes a number of bytes, up to 16 MiB", key);
        *(*key == 'p' ? &layout->record_size : &layout->header_size) += size;
        return true;
    }
    if (strcmp(key, "endian") == 0) {
        layout->is_big_endian = strcmp(value, "big") == 0;
        return is_one_of(value, WORDS("big", "little")) ||
               fail(err, "it must be endian=big or endian=little");
    }
    *aligns = true;
    return (strcmp(key, "align") == 0 && strcmp(value, "c") == 0 && layout->members.size == 0) ||
           fail(
               err,
               "the settings are pad=N, header=N, endian=big and, before the first field, align=c");
}

static uint64_t rounded_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static bool read_member(struct struct_layout *layout, char *text, bool aligns, struct error *err)
{
    struct struct_member member = {0};
    char *type = strchr(text, ':');
    if (!type || type == text)
        return fail(err, "\"%.60s\" is no field like value:float32 or board:uint8[2,8,8]", text);
    *type++ = '\0';
    copy_name(member.name, text);
    char *dims = strchr(type, '[');
    if (dims) {
        const bool is_closed = dims[strlen(dims) - 1] == ']';
        dims[strlen(dims) - 1] = '\0';
        *dims++ = '\0';
        for (char *at = dims; (at = strchr(at, ','));)
            *at = 'x';
        if (!is_closed || strchr(dims, '*') || !shape_parse(dims, &member.shape) ||
            shape_elements(&member.shape) == 0)
            return fail(err, "the shape of \"%s\" must be like [65] or [2,8,8]", member.name);
    }
    member.dtype = dtype_named(type);
    if (member.dtype == DTYPE_COUNT)
        return fail(err, "\"%.60s\" is no type such as uint8, int16, float32 or bool", type);
    for (size_t i = 0; i < BUFFER_COUNT(&layout->members, struct struct_member); i++) {
        if (strcmp(BUFFER_ITEMS(&layout->members, struct struct_member)[i].name, member.name) == 0)
            return fail(err, "two fields are called \"%s\"", member.name);
    }
    member.offset = rounded_up(layout->record_size, aligns ? dtype_size(member.dtype) : 1);
    member.size = min_u64(shape_elements(&member.shape), MAX_RECORD + 1) * dtype_size(member.dtype);
    layout->record_size = member.offset + member.size;
    buffer_append(&layout->members, &member, sizeof member);
    return !layout->members.failed || fail_memory(err);
}

/* Cuts the next item off, without its spaces. Commas in brackets belong to it. */
static char *take_item(char **rest)
{
    char *item = *rest;
    char *end = item;
    char *at = item;
    for (bool is_inside = false; *at && (is_inside || *at != ','); at++) {
        is_inside = *at == '[' || (is_inside && *at != ']');
        if (*at != ' ')
            *end++ = *at;
    }
    *rest = *at ? at + 1 : NULL;
    *end = '\0';
    return item;
}

bool struct_layout_parse(struct struct_layout *layout, const char *text, struct error *err)
{
    buffer_free(&layout->members);
    *layout = (struct struct_layout){0};
    char *copy = strdup(text);
    bool going = copy || fail_memory(err);
    bool aligns = false;
    for (char *rest = copy; going && rest;) {
        char *item = take_item(&rest);
        char *value = strchr(item, '=');
        if (value)
            *value++ = '\0';
        going = (value ? read_setting(layout, item, value, &aligns, err)
                       : read_member(layout, item, aligns, err)) &&
                ((layout->record_size <= MAX_RECORD &&
                  BUFFER_COUNT(&layout->members, struct struct_member) <= MAX_FIELDS) ||
                 fail(err, "a record may have 1 GiB and 4,096 fields"));
    }
    free(copy);
    for (size_t i = 0; aligns && i < BUFFER_COUNT(&layout->members, struct struct_member); i++)
        layout->record_size =
            rounded_up(layout->record_size,
                       dtype_size(BUFFER_ITEMS(&layout->members, struct struct_member)[i].dtype));
    return going &&
           (layout->members.size > 0 || fail(err, "it must list a field, such as value:float32"));
}
