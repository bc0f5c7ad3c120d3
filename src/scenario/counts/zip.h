// The members of a zip archive in memory, unpacked by zlib.
#ifndef GW_SCENARIO_COUNTS_ZIP_H
#define GW_SCENARIO_COUNTS_ZIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct gw_zip_member {
    const unsigned char *packed;
    uint64_t packed_bytes, size_bytes;
    uint32_t checksum;
    bool deflated;
} gw_zip_member;

// False if the archive lacks it, or is damaged.
bool gw_zip_find(gw_zip_member *member, const void *archive, size_t archive_bytes, const char *name);

// Passes the contents on in pieces, until `take` is false. False then, and if they are damaged.
bool gw_zip_unpack(const gw_zip_member *member, bool (*take)(void *context, const char *bytes, int length),
                   void *context);

#endif
