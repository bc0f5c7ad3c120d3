// Offsets are those of PKWARE's APPNOTE, sections 4.3.7, 4.3.12, 4.3.16 and 4.5.3.
#include "scenario/counts/zip.h"

#include <string.h>
#include <strings.h>
#include <zlib.h>

enum { END_BYTES = 22, ENTRY_BYTES = 46, LOCAL_BYTES = 30, CHUNK_BYTES = 1 << 16 };

static uint64_t number_at(const unsigned char *bytes, int size_bytes) {
    uint64_t number = 0;
    while (size_bytes--) number = number << 8 | bytes[size_bytes];
    return number;
}

// Zip64 moves each of fields[3] that is all ones into an extra record.
static void widen(uint64_t *fields, const unsigned char *extra, size_t extra_bytes) {
    size_t at = 0;
    while (at + 4 <= extra_bytes && number_at(extra + at, 2) != 1) at += 4 + number_at(extra + at + 2, 2);
    at += 4;
    for (int i = 0; i < 3 && at + 8 <= extra_bytes; i++) {
        if (fields[i] != UINT32_MAX) continue;
        fields[i] = number_at(extra + at, 8);
        at += 8;
    }
}

static bool open_entry(gw_zip_member *member, const unsigned char *archive, size_t archive_bytes,
                       const unsigned char *entry) {
    uint64_t fields[] = {number_at(entry + 24, 4), number_at(entry + 20, 4), number_at(entry + 42, 4)};
    widen(fields, entry + ENTRY_BYTES + number_at(entry + 28, 2), number_at(entry + 30, 2));
    uint64_t start = fields[2];
    if (start > archive_bytes - LOCAL_BYTES) return false;
    start += LOCAL_BYTES + number_at(archive + start + 26, 2) + number_at(archive + start + 28, 2);
    if (start > archive_bytes || fields[1] > archive_bytes - start) return false;
    *member = (gw_zip_member){archive + start, fields[1], fields[0], (uint32_t)number_at(entry + 16, 4),
                              number_at(entry + 10, 2) != 0};
    return true;
}

bool gw_zip_find(gw_zip_member *member, const void *archive, size_t archive_bytes, const char *name) {
    const unsigned char *bytes = archive;
    if (archive_bytes < END_BYTES + ENTRY_BYTES) return false;
    size_t end = archive_bytes - END_BYTES;
    while (end > 0 && memcmp(bytes + end, "PK\5\6", 4) != 0) end--;
    uint64_t at = number_at(bytes + end + 16, 4);
    for (uint64_t left = end ? number_at(bytes + end + 10, 2) : 0; left > 0 && at + ENTRY_BYTES <= end;
         left--) {
        const unsigned char *entry = bytes + at;
        size_t length = number_at(entry + 28, 2);
        at += ENTRY_BYTES + length + number_at(entry + 30, 2) + number_at(entry + 32, 2);
        if (at <= end && length == strlen(name) &&
            strncasecmp((const char *)entry + ENTRY_BYTES, name, length) == 0)
            return open_entry(member, bytes, archive_bytes, entry);
    }
    return false;
}

bool gw_zip_unpack(const gw_zip_member *member, bool (*take)(void *context, const char *bytes, int length),
                   void *context) {
    if (!member->deflated) {
        return crc32(0, member->packed, (uInt)member->packed_bytes) == member->checksum &&
               member->packed_bytes == member->size_bytes &&
               take(context, (const char *)member->packed, (int)member->packed_bytes);
    }
    z_stream stream = {.next_in = (Bytef *)member->packed, .avail_in = (uInt)member->packed_bytes};
    uLong checksum = 0;
    int status = inflateInit2(&stream, -MAX_WBITS);
    while (status == Z_OK) {
        Bytef chunk[CHUNK_BYTES];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = inflate(&stream, Z_NO_FLUSH);
        uInt length = sizeof chunk - stream.avail_out;
        checksum = crc32(checksum, chunk, length);
        if (stream.total_out > member->size_bytes || !take(context, (const char *)chunk, (int)length))
            status = Z_DATA_ERROR;
    }
    (void)inflateEnd(&stream);
    return status == Z_STREAM_END && checksum == member->checksum;
}
