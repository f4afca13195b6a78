/* Records the faults of a table's records, and the message of each. */
#include <inttypes.h>

#include "formats/arrays/family.h"

enum {
    /* No report lists more findings of one rule, so a batch need not word more. */
    MAX_MESSAGES_PER_FAULT = 100,
};

/* The messages about one record form a list, from the last to the first. */
struct message {
    uint32_t earlier; /* The index of the message before this one plus 1, or 0 for none. */
    enum array_fault fault;
    size_t text_start;
};

const enum rule array_fault_rules[ARRAY_FAULT_COUNT] = {ARRAY_FAULTS(FAULT_RULE)};

__attribute__((format(printf, 4, 0))) static void add_fault(struct table *table, size_t index,
                                                            enum array_fault fault,
                                                            const char *format, va_list args)
{
    if (table->faults[index] & FAULT_BIT(fault))
        return;
    if (!table->faults[index])
        table->last_messages[index] = 0;
    table->faults[index] |= FAULT_BIT(fault);
    table->all_faults |= FAULT_BIT(fault);

    /* Fields are checked one after another, so a later fault may belong to an earlier record, which
     * a report would list first. */
    uint32_t *furthest = &table->furthest_messages[fault];
    if (table->message_counts[fault] >= MAX_MESSAGES_PER_FAULT && index > *furthest &&
        !table->dataset->wants_every_message)
        return;
    *furthest =
        table->message_counts[fault]++ ? (uint32_t)max_u64(*furthest, index) : (uint32_t)index;
    const struct message message = {.earlier = table->last_messages[index],
                                    .fault = fault,
                                    .text_start = table->message_texts.size};
    if (table->lines)
        buffer_printf(&table->message_texts, "line %" PRIu64 ": ", table->lines[index]);
    buffer_vprintf(&table->message_texts, format, args);
    buffer_append(&table->message_texts, "", 1);
    buffer_append(&table->messages, &message, sizeof message);
    table->arena.failed |= table->message_texts.failed || table->messages.failed;
    if (!table->arena.failed)
        table->last_messages[index] = (uint32_t)BUFFER_COUNT(&table->messages, struct message);
}

void table_rule_fault(struct table *table, size_t index, enum rule rule, const char *format, ...)
{
    enum array_fault fault = ARRAY_FAULT_COUNT - 1;
    for (enum array_fault at = fault; at > FAULT_UNREADABLE; at--)
        fault = array_fault_rules[at] == rule ? at : fault;
    va_list args;
    va_start(args, format);
    add_fault(table, index, array_fault_rules[fault] == rule ? fault : FAULT_UNREADABLE, format,
              args);
    va_end(args);
}

void table_fault(struct table *table, size_t index, enum array_fault fault, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_fault(table, index, fault, format, args);
    va_end(args);
}

const char *table_message(const struct table *table, size_t index, enum array_fault fault)
{
    for (uint32_t at = table->last_messages[index]; at > 0;) {
        const struct message *message = &BUFFER_ITEMS(&table->messages, struct message)[at - 1];
        if (message->fault == fault)
            return (const char *)table->message_texts.data + message->text_start;
        at = message->earlier;
    }
    return rule_info(array_fault_rules[fault])->summary;
}

void describe_table_fault(const struct format *format, const struct records *records, size_t index,
                          fault_set fault, struct buffer *out)
{
    (void)format;
    const struct table *table = records->decoded;
    buffer_print(out, table_message(table, index, trailing_zeros(fault)));
    if (table->objects)
        print_other_objects(out, &table->objects[index], fault);
}

void locate_table_record(const struct records *records, size_t index, fault_set fault,
                         struct location *place)
{
    const struct table *table = records->decoded;
    (void)fault;
    place->member = table->members ? table->members[index] : NULL;
    place->line = table->lines ? table->lines[index] : 0;
}
