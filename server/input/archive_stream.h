/* tar and zip archives, member by member. */
#pragma once

#include "byte_stream.h"

typedef struct archive_reader archive_reader;

typedef struct archive_member {
    const char *name;   /* as stored, until the next member; never a path to open */
    bool is_regular;    /* not a folder, link or device */
    int64_t size_bytes; /* as declared, or UNKNOWN */
    int64_t modified_s;
} archive_member;

/* `stream` stays the caller's. `path`, if not NULL, holds the same bytes: a zip is best read from
 * the index at its end. */
archive_reader *archive_reader_new(byte_stream *stream, const char *path);
void archive_reader_free(archive_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive_reader, archive_reader_free)

/* False at the end, where archive_reader_damage() says whether it came early. */
bool archive_reader_next(archive_reader *reader, archive_member *member);
const char *archive_reader_damage(const archive_reader *reader);

/* The present member's bytes. Free it before the next. */
byte_stream *archive_reader_open_member(archive_reader *reader);
