#include "service/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/json.h"
#include "base/json_text.h"
#include "base/memory.h"
#include "service/compressor.h"

enum { RESERVE_BYTES = 1 << 20 };  // at a time, if the disk has that much

struct gw_audit {
    gw_path folder, path;  // the latter of the file being written
    int64_t rotate_bytes;
    int keep_files;
    char *about;
    gw_folder_lock lock;
    int oldest, newest;  // the numbers of the files; 0 if there are none
    int descriptor;      // of the newest, or -1
    int64_t size_bytes;  // of its committed lines
    int64_t reserved_bytes;
    int64_t torn_bytes;  // cut off its end when it was opened
    bool has_junk;       // after size_bytes, from a group that failed
    bool has_start;      // this run has written its first line to it
    int64_t last_id;     // on disk
    int added;           // lines in the group
    int doomed;          // of the oldest files, which the group says are removed
    gw_text group;
    gw_compressor *compressor;  // NULL if the files stay plain
};

bool gw_audit_read_back(gw_audit *audit, gw_audit_reader *read, void *context, gw_error *err) {
    bool wanted = true;
    for (int number = audit->newest; wanted && number > 0 && number >= audit->oldest; number--) {
        if (!gw_audit_read_file_back(audit->folder.text, number, read, context, &wanted, err)) return false;
    }
    return true;
}

// ---- Opening ----

static bool cut_torn_line(gw_audit *audit, gw_error *err) {
    int64_t whole_bytes = lseek(audit->descriptor, 0, SEEK_END);
    char block[4096];
    for (audit->size_bytes = whole_bytes; audit->size_bytes > 0;) {
        int64_t length =
            audit->size_bytes < (int64_t)sizeof block ? audit->size_bytes : (int64_t)sizeof block;
        if (pread(audit->descriptor, block, length, audit->size_bytes - length) != length)
            return gw_file_fail(audit->path.text, "read", err);
        const char *end = memrchr(block, '\n', length);
        audit->size_bytes -= end ? block + length - (end + 1) : length;
        if (end) break;
    }
    audit->torn_bytes = whole_bytes - audit->size_bytes;
    return ftruncate(audit->descriptor, audit->size_bytes) == 0 ||
           gw_file_fail(audit->path.text, "write", err);
}

typedef struct last_line {
    json_int_t version, id;
} last_line;

static bool read_last_line(void *context, const char *line, size_t length) {
    last_line *last = context;
    json_t *entry = json_loadb(line, length, 0, NULL);
    last->version = json_integer_value(json_object_get(entry, "version"));
    last->id = json_integer_value(json_object_get(entry, "id"));
    json_decref(entry);
    // A line whose id cannot be counted on from is damaged, like one that does not parse.
    if (last->version == GW_AUDIT_VERSION && (last->id < 1 || last->id > INT64_MAX / 2))
        *last = (last_line){0};
    return last->version == 0;
}

static bool resume(gw_audit *audit, gw_error *err) {
    last_line last = {0};
    if (!gw_audit_read_back(audit, read_last_line, &last, err)) return false;
    if (last.version != 0 && last.version != GW_AUDIT_VERSION) {
        return gw_fail(err, GW_UNSUPPORTED,
                       "%s: this audit log has version %lld, not %d; choose another folder",
                       audit->folder.text, last.version, GW_AUDIT_VERSION);
    }
    audit->last_id = last.id;
    if (!gw_audit_path(&audit->path, audit->folder.text, audit->newest, "", err)) return false;
    audit->descriptor = open(audit->path.text, O_RDWR | O_CLOEXEC);
    if (audit->descriptor < 0) return errno == ENOENT || gw_file_fail(audit->path.text, "write", err);
    return cut_torn_line(audit, err);
}

gw_audit *gw_audit_open(const gw_audit_def *def, gw_error *err) {
    gw_audit *audit = gw_alloc(1, sizeof *audit, err);
    if (!audit) return NULL;
    audit->descriptor = -1;
    audit->rotate_bytes = def->rotate_bytes;
    audit->keep_files = def->keep_files;
    audit->about = json_dumps(def->about, GW_JSON_LINE | JSON_COMPACT | JSON_EMBED);
    bool ok = (audit->about || gw_json_built(NULL, err)) &&
              gw_path_format(&audit->folder, err, "%s", def->folder) &&
              gw_folder_claim(&audit->lock, def->folder, true, err) &&
              gw_audit_find_files(&audit->oldest, &audit->newest, def->folder, err) &&
              (access(def->folder, W_OK) == 0 || gw_file_fail(def->folder, "write", err)) &&
              (audit->newest == 0 || resume(audit, err));
    if (ok && def->compress) audit->compressor = gw_compressor_start(audit->folder.text, err);
    if (ok && (audit->compressor || !def->compress)) return audit;
    gw_audit_close(audit);
    return NULL;
}

// ---- Writing ----

// Also gives back the room that was set aside.
static bool trim(gw_audit *audit, gw_error *err) {
    audit->reserved_bytes = 0;
    audit->has_junk = ftruncate(audit->descriptor, audit->size_bytes) != 0;
    return !audit->has_junk || gw_file_fail(audit->path.text, "write", err);
}

void gw_audit_close(gw_audit *audit) {
    if (!audit) return;
    gw_compressor_stop(audit->compressor);
    gw_error ignored;
    if (audit->descriptor >= 0) {
        if (audit->reserved_bytes > 0 || audit->has_junk) (void)trim(audit, &ignored);
        (void)close(audit->descriptor);
    }
    gw_folder_release(&audit->lock);
    gw_text_free(&audit->group);
    free(audit->about);
    free(audit);
}

static bool start_file(gw_audit *audit, gw_error *err) {
    if (audit->descriptor >= 0) {
        if (!trim(audit, err)) return false;
        (void)close(audit->descriptor);
        audit->descriptor = -1;
    }
    if (!gw_audit_path(&audit->path, audit->folder.text, audit->newest + 1, "", err)) return false;
    int descriptor = open(audit->path.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) return gw_file_fail(audit->path.text, "write", err);
    if (fsync(audit->lock.descriptor) != 0) {
        gw_file_fail(audit->folder.text, "write", err);
        (void)close(descriptor);
        (void)remove(audit->path.text);
        return false;
    }
    audit->descriptor = descriptor;
    if (audit->newest++ == 0) audit->oldest = 1;
    audit->size_bytes = 0;
    audit->has_start = false;
    return true;
}

// Lines written to a file that someone has deleted would be lost.
static bool needs_new_file(const gw_audit *audit) {
    struct stat info;
    return audit->descriptor < 0 || audit->size_bytes >= audit->rotate_bytes ||
           (fstat(audit->descriptor, &info) == 0 && info.st_nlink == 0);
}

// Where the file system cannot set room aside, the write finds out.
static bool reserve(gw_audit *audit, int64_t needed_bytes, gw_error *err) {
    if (audit->size_bytes + needed_bytes <= audit->reserved_bytes) return true;
    const int64_t tries[] = {needed_bytes + RESERVE_BYTES, needed_bytes};
    for (size_t i = 0; i < GW_COUNT(tries); i++) {
        if (fallocate(audit->descriptor, FALLOC_FL_KEEP_SIZE, audit->size_bytes, tries[i]) != 0 &&
            (errno == ENOSPC || errno == EDQUOT))
            continue;
        audit->reserved_bytes = audit->size_bytes + tries[i];
        return true;
    }
    return gw_file_fail(audit->path.text, "write", err);
}

static void add_start_line(gw_audit *audit) {
    gw_text *line = gw_audit_add_line(audit, "start");
    gw_text_addf(line, ",\"written_s\":%.3f,%s", gw_unix_time_s(), audit->about);
    if (audit->torn_bytes > 0) gw_text_addf(line, ",\"torn_bytes\":%" PRId64, audit->torn_bytes);
    gw_text_add(line, "}\n");
    int excess = audit->keep_files > 0 ? audit->newest - audit->oldest + 1 - audit->keep_files : 0;
    for (; audit->doomed < excess; audit->doomed++) {
        int number = audit->oldest + audit->doomed;
        if (gw_audit_has_file(audit->folder.text, number))
            gw_text_addf(gw_audit_add_line(audit, "removal"), ",\"file\":\"" GW_AUDIT_NAME "\"}\n", number);
    }
}

bool gw_audit_begin(gw_audit *audit, size_t expected_bytes, gw_error *err) {
    if (audit->group.failed) gw_text_free(&audit->group);
    gw_text_clear(&audit->group);
    audit->added = audit->doomed = 0;
    if ((audit->has_junk && !trim(audit, err)) || (needs_new_file(audit) && !start_file(audit, err)))
        return false;
    if (!audit->has_start) add_start_line(audit);
    return reserve(audit, (int64_t)(audit->group.length + expected_bytes) + 1, err);
}

int64_t gw_audit_next_id(const gw_audit *audit) {
    return audit->last_id + audit->added + 1;
}

gw_text *gw_audit_add_line(gw_audit *audit, const char *type) {
    gw_put_integer(&audit->group, "{\"version\":", GW_AUDIT_VERSION);
    gw_put_integer(&audit->group, ",\"id\":", gw_audit_next_id(audit));
    gw_put_string(&audit->group, ",\"type\":", type);
    audit->added++;
    return &audit->group;
}

static bool write_group(const gw_audit *audit) {
    for (size_t done = 0; done < audit->group.length;) {
        ssize_t written = pwrite(audit->descriptor, audit->group.bytes + done, audit->group.length - done,
                                 audit->size_bytes + (int64_t)done);
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) done += (size_t)written;
    }
    return fdatasync(audit->descriptor) == 0;
}

bool gw_audit_commit(gw_audit *audit, gw_error *err) {
    if (audit->added == 0) return true;
    if (!gw_text_check(&audit->group, err)) return false;
    gw_error ignored;
    if (!write_group(audit)) {
        gw_file_fail(audit->path.text, "write", err);
        (void)trim(audit, &ignored);
        return false;
    }
    audit->size_bytes += (int64_t)audit->group.length;
    audit->last_id += audit->added;
    audit->added = 0;
    audit->torn_bytes = 0;
    for (; audit->doomed > 0; audit->doomed--) gw_audit_remove_file(audit->folder.text, audit->oldest++);
    if (!audit->has_start && audit->compressor)
        gw_compressor_offer(audit->compressor, audit->oldest, audit->newest - 1);
    audit->has_start = true;
    return true;
}
