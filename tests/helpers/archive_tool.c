/* Drives the archive layer for the tests, and prints what it sees as JSON lines.
 *
 *   archive_tool list FILE       each member as a reader gets it, and then the archive's damage
 *   archive_tool stream FILE     the same from the front-to-back tar reader
 *   archive_tool spool FILE      the spooled bytes
 *   archive_tool zlib FILE       the bytes of a zlib stream
 *   archive_tool names FILE      the names in a tar's first 8 KiB
 *   archive_tool zip FILE...     writes a zip, in which every second file is deflated
 *
 * FILE may be -. A last word of "cancelled" sets that flag from the start. */
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "formats/common/zip_writer.h"
#include "formats/io/archives/archive.h"
#include "formats/io/archives/tar_stream.h"

static atomic_bool cancelled;
static struct spool spool;

static void print(json_t *line, const struct damage *damage)
{
    if (damage && damage->records)
        json_put(&line, "damage",
                 json_pack("{ss so sI sI sf sb}", "rule", rule_info(damage->rule)->name, "message",
                           json_from_bytes(damage->message), "offset", (json_int_t)damage->offset,
                           "lost", (json_int_t)damage->lost_bytes, "stored", damage->stored_bytes,
                           "fails", damage->fails_dataset));
    struct buffer text = {0};
    print_json_line(&text, line);
    fputs(buffer_text(&text), stdout);
    buffer_free(&text);
    json_decref(line);
}

static json_t *named(const char *name)
{
    return json_pack("{so}", "name", json_from_bytes(name));
}

static struct stream *open_unwrapped(const struct place *place, const struct codec *codec)
{
    struct stream *stream = stream_open(place, &cancelled);
    if (!stream) {
        perror("cannot open");
        exit(2);
    }
    stream_peek(stream, 8 * KIB);
    codec = codec ? codec : codec_of_bytes(stream->ahead.data, stream->ahead.size);
    if (codec)
        stream_decompress(stream, codec);
    return stream;
}

/* Reads no further than the stated size at first, as a format that knows its length does. */
static void print_content(json_t *line, struct stream *stream)
{
    static uint8_t bytes[100000];
    uint64_t size = 0;
    uint32_t crc = 0;
    for (size_t wanted = 0, count = 0; count == wanted;) {
        const uint64_t stated = stream->members ? UINT64_MAX : stream->source.size;
        wanted = size < stated ? min_u64(stated - size, sizeof bytes) : 1;
        count = stream_read(stream, bytes, wanted);
        crc = libdeflate_crc32(crc, bytes, count);
        size += count;
    }
    struct damage damage = {0};
    stream_take_damage(stream, &damage);
    json_put(&line, "size", json_from_count(size));
    json_put(&line, "crc", json_from_count(crc));
    json_put(&line, "plain", json_boolean(stream_is_plain_file(stream)));
    json_put(&line, "spooled", json_boolean(stream->source.place.is_spooled));
    json_put(&line, "consumed", json_from_count(source_stored_position(&stream->source)));
    print(line, &damage);
    stream_close(stream);
}

static bool print_member(void *context, const struct member *member, struct error *err)
{
    (void)context, (void)err;
    json_t *line = named(member->name);
    json_put(&line, "folder", json_boolean(member->is_folder));
    if (member->damage || member->is_folder)
        print(line, member->damage);
    else
        print_content(line, open_unwrapped(&member->place, NULL));
    return true;
}

static bool list(const struct place *place, struct error *err)
{
    static const char *const kinds[] = {"none", "tar", "zip"};
    struct stream *stream = open_unwrapped(place, NULL);
    struct listing_request request = {
        .spool = &spool, .visit = print_member, .cancelled = &cancelled};
    struct damage damage;
    stream_peek(stream, TAR_BLOCK);
    const enum archive_kind kind = archive_kind_of(stream->ahead.data, stream->ahead.size);
    const bool spooled = spool_stream(&spool, stream, &request.archive, &damage, err);
    stream_close(stream);
    if (!spooled || !archive_list(&request, &damage, err))
        return false;
    print(json_pack("{ss}", "kind", kinds[kind]), &damage);
    return true;
}

static bool print_spooled(struct stream *stream, struct error *err)
{
    struct place place;
    struct damage damage;
    struct stat status = {0};
    const bool spooled = spool_stream(&spool, stream, &place, &damage, err);
    stream_close(stream);
    if (!spooled)
        return false;
    if (spool.is_open)
        fstat(spool.fd, &status);
    print_content(json_object(), stream_open(&place, &cancelled));
    print(json_pack("{sI}", "on_disk", (json_int_t)status.st_blocks * 512), &damage);
    return true;
}

static bool stream_tar(struct stream *stream, struct error *err)
{
    struct tar_stream *tar = tar_stream_open(stream, 8 * MIB);
    struct tar_entry entry;
    struct damage damage;
    enum tar_step step;
    while ((step = tar_stream_next(tar, &entry, &damage, err)) == TAR_ENTRY) {
        json_t *line = named(entry.name);
        json_put(&line, "file", json_boolean(entry.kind == MEMBER_FILE));
        json_put(&line, "size", json_from_count(entry.size));
        json_put(&line, "crc", json_from_count(libdeflate_crc32(0, entry.data, entry.size)));
        json_put(&line, "offset", json_from_count(entry.offset));
        json_put(&line, "raw_size", json_from_count(entry.raw_size));
        json_put(&line, "raw_crc", json_from_count(libdeflate_crc32(0, entry.raw, entry.raw_size)));
        print(line, &damage);
    }
    if (step == TAR_END)
        print(entry.name ? named(entry.name) : json_object(), &damage);
    tar_stream_close(tar);
    stream_close(stream);
    return step == TAR_END;
}

static bool print_names(struct stream *stream, struct error *err)
{
    struct buffer names = {0};
    const bool listed = tar_names_in(stream->ahead.data, stream->ahead.size, &names);
    for (size_t i = 0; i < strings_count(&names); i++)
        print(named(strings_get(&names, i)), NULL);
    strings_free(&names);
    stream_close(stream);
    return listed || fail_memory(err);
}

static bool write_out(void *context, const void *bytes, size_t size, struct error *err)
{
    (void)context;
    return write_all(STDOUT_FILENO, bytes, size) || fail_errno(err, "cannot write");
}

static bool write_zip(char **paths, struct error *err)
{
    struct zip_writer *writer = zip_writer_open(write_out, NULL);
    struct buffer content = {0};
    bool going = true;
    for (size_t i = 0; going && paths[i]; i++) {
        going = (read_file_head(paths[i], GIB, &content) || fail_errno(err, "%s", paths[i])) &&
                zip_writer_begin(writer, paths[i], content.size, i % 2, err) &&
                zip_writer_write(writer, content.data, content.size, err);
    }
    going = going && zip_writer_finish(writer, err);
    buffer_free(&content);
    zip_writer_close(writer);
    return going;
}

static bool run(const char *command, char **paths, struct error *err)
{
    if (strcmp(command, "zip") == 0)
        return write_zip(paths, err);
    const struct place place = {.path = strcmp(paths[0], "-") == 0 ? NULL : paths[0]};
    if (strcmp(command, "list") == 0)
        return list(&place, err);
    struct stream *stream =
        open_unwrapped(&place, strcmp(command, "zlib") == 0 ? &zlib_codec : NULL);
    if (strcmp(command, "stream") == 0)
        return stream_tar(stream, err);
    return strcmp(command, "names") == 0 ? print_names(stream, err) : print_spooled(stream, err);
}

int main(int count, char **words)
{
    struct error err = {"usage: archive_tool COMMAND FILE"};
    cancelled = strcmp(words[count - 1], "cancelled") == 0;
    const bool done = count > 2 && run(words[1], words + 2, &err);
    spool_close(&spool);
    if (!done)
        fprintf(stderr, "%s\n", err.message);
    return done ? 0 : 2;
}
