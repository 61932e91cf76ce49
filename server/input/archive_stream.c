/* Everything that libarchive reads: tar, zip, zstd and xz. Formats are enabled one by one, because
 * its "all" takes some text files for archives. */
#include "archive_stream.h"

#include "perfdeck/base/units.h"

#include <archive.h>
#include <archive_entry.h>

#define FEED_BYTES (128 * 1024)

struct archive_reader {
    struct archive *archive;
    byte_stream *source;
    char *damage;
    char feed[FEED_BYTES];
};

static la_ssize_t feed_archive(G_GNUC_UNUSED struct archive *archive, void *context,
                               const void **block)
{
    archive_reader *reader = context;
    *block = reader->feed;
    return (la_ssize_t)stream_read(reader->source, reader->feed, sizeof reader->feed);
}

static void note_damage(archive_reader *reader)
{
    const char *cause = archive_error_string(reader->archive);
    if (!reader->damage)
        reader->damage = g_strdup_printf("the compressed data is truncated or damaged (%s)",
                                         cause ? cause : "it ends early");
}

static archive_reader *reader_new(byte_stream *source)
{
    archive_reader *reader = g_new0(archive_reader, 1);
    reader->archive = archive_read_new();
    reader->source = source;
    return reader;
}

static void reader_open(archive_reader *reader, const char *path)
{
    int status = path ? archive_read_open_filename(reader->archive, path, FEED_BYTES)
                      : archive_read_open(reader->archive, reader, NULL, feed_archive, NULL);
    if (status < ARCHIVE_WARN)
        note_damage(reader);
}

archive_reader *archive_reader_new(byte_stream *stream, const char *path)
{
    archive_reader *reader = reader_new(stream);
    archive_read_support_format_tar(reader->archive);
    archive_read_support_format_zip(reader->archive);
    reader_open(reader, path);
    return reader;
}

void archive_reader_free(archive_reader *reader)
{
    archive_read_free(reader->archive);
    g_free(reader->damage);
    g_free(reader);
}

bool archive_reader_next(archive_reader *reader, archive_member *member)
{
    struct archive_entry *entry;
    int status = reader->damage ? ARCHIVE_EOF : archive_read_next_header(reader->archive, &entry);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
        if (status != ARCHIVE_EOF)
            note_damage(reader);
        return false;
    }
    const char *name = archive_entry_pathname(entry);
    *member = (archive_member){
        .name = name ? name : "unnamed",
        .is_regular = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry),
        .size_bytes = archive_entry_size_is_set(entry) ? archive_entry_size(entry) : UNKNOWN,
        .modified_s = archive_entry_mtime(entry),
    };
    return true;
}

const char *archive_reader_damage(const archive_reader *reader)
{
    const char *cause = stream_damage(reader->source);
    return cause ? cause : reader->damage;
}

typedef struct member_stream {
    byte_stream stream;
    archive_reader *reader;
} member_stream;

static size_t produce_member(byte_stream *self, char *buffer, size_t capacity)
{
    archive_reader *reader = ((member_stream *)self)->reader;
    la_ssize_t size = reader->damage ? -1 : archive_read_data(reader->archive, buffer, capacity);
    if (size >= 0)
        return size;
    note_damage(reader);
    if (stream_check(reader->source, &self->error))
        self->damage = g_strdup(archive_reader_damage(reader));
    return 0;
}

byte_stream *archive_reader_open_member(archive_reader *reader)
{
    member_stream *member =
        stream_new(sizeof *member, (byte_stream){produce_member, NULL, reader->source->settings});
    member->reader = reader;
    return &member->stream;
}

static void close_reader(byte_stream *self)
{
    archive_reader_free(((member_stream *)self)->reader);
}

byte_stream *stream_from_zstd_or_xz(byte_stream *below)
{
    archive_reader *reader = reader_new(below);
    archive_read_support_filter_zstd(reader->archive);
    archive_read_support_filter_xz(reader->archive);
    archive_read_support_format_raw(reader->archive);
    archive_read_support_format_empty(reader->archive);
    reader_open(reader, NULL);
    archive_member only;
    if (!archive_reader_next(reader, &only) && !reader->damage)
        reader->damage = g_strdup("the compressed data is empty");
    byte_stream *stream = archive_reader_open_member(reader);
    stream->below = below;
    stream->close = close_reader;
    return stream;
}
