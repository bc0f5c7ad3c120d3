// Checkpoint n is the folder checkpoint-<n>. It counts only once checkpoint.json, which is replaced
// atomically, names it and says how long each log was at that moment.
#include "train/workspace.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/json.h"
#include "base/memory.h"
#include "train/checkpoint_copy.h"
#include "train/record.h"

#define INDEX_FILE "checkpoint.json"
enum { INDEX_FORMAT = 1 };

struct gw_workspace {
    const char *folder;
    gw_ranks *ranks;
    gw_process scratch;  // holds the checkpoint that another rank than 0 resumes from
    gw_folder_lock lock;
    json_t *record;
    json_t *manifest;  // once finished
    bool already_finished;

    json_t *log_bytes;      // the length of each log, by name
    int checkpoint_number;  // 0 before the first
    gw_path checkpoint;
    json_t *state;
};

static bool sync_path(const char *path, gw_error *err) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (descriptor >= 0 && fsync(descriptor) == 0) || gw_file_fail(path, "write", err);
    if (descriptor >= 0) (void)close(descriptor);
    return ok;
}

static bool holds(const gw_workspace *workspace, const char *name) {
    return gw_is_file_in(workspace->folder, name);
}

static json_t *read_json(const gw_workspace *workspace, const char *name, gw_error *err) {
    gw_path path;
    if (!gw_path_join(&path, workspace->folder, name, err)) return NULL;
    return gw_json_read(path.text, GW_RECORD_LIMIT_BYTES, err);
}

static bool write_json(const gw_workspace *workspace, const char *name, const json_t *value, gw_error *err) {
    gw_path path;
    return gw_path_join(&path, workspace->folder, name, err) && gw_json_write(path.text, value, err) &&
           sync_path(workspace->folder, err);
}

static bool checkpoint_path(gw_path *path, const gw_workspace *workspace, int number, gw_error *err) {
    char name[32];
    (void)snprintf(name, sizeof name, "checkpoint-%d", number);
    return gw_path_join(path, workspace->folder, name, err);
}

static bool remove_checkpoint(const gw_workspace *workspace, int number, gw_error *err) {
    gw_path path;
    return checkpoint_path(&path, workspace, number, err) && gw_folder_remove(path.text, err);
}

// ---- Logs ----

static bool rewind_log(const gw_workspace *workspace, const char *name, gw_error *err) {
    gw_path path;
    if (!gw_path_join(&path, workspace->folder, name, err)) return false;
    off_t length = json_integer_value(json_object_get(workspace->log_bytes, name));
    struct stat info;
    if (stat(path.text, &info) != 0) return gw_file_fail(path.text, "open", err);
    if (info.st_size < length) {
        return gw_fail(err, GW_BAD_INPUT,
                       "%s: the log has lost lines since the checkpoint; restore it, or train "
                       "into a new --out",
                       path.text);
    }
    return truncate(path.text, length) == 0 || gw_file_fail(path.text, "write", err);
}

static bool sync_log(const gw_workspace *workspace, const char *name, gw_error *err) {
    gw_path path;
    return gw_path_join(&path, workspace->folder, name, err) && sync_path(path.text, err);
}

static bool each_log(const gw_workspace *workspace,
                     bool (*visit)(const gw_workspace *, const char *, gw_error *), gw_error *err) {
    const char *name;
    const json_t *length;
    json_object_foreach(workspace->log_bytes, name, length) {
        if (!visit(workspace, name, err)) return false;
    }
    return true;
}

// A log's first line starts the file afresh: any lines in it are from after the last checkpoint.
static bool append_line(gw_workspace *workspace, const char *name, const json_t *line, gw_error *err) {
    gw_path path;
    if (!gw_path_join(&path, workspace->folder, name, err)) return false;
    FILE *stream = fopen(path.text, json_object_get(workspace->log_bytes, name) ? "ae" : "we");
    if (!stream) return gw_file_fail(path.text, "write", err);
    bool ok =
        json_dumpf(line, stream, GW_JSON_LINE) == 0 && fputc('\n', stream) != EOF && fflush(stream) == 0;
    if (!ok) gw_file_fail(path.text, "write", err);
    off_t length = ftello(stream);
    if (fclose(stream) != 0 && ok) ok = gw_file_fail(path.text, "write", err);
    return ok && gw_json_set(workspace->log_bytes, name, json_integer(length), err);
}

bool gw_workspace_log(gw_workspace *workspace, const char *name, json_t *line, gw_error *err) {
    bool ok = gw_json_built(line, err) &&
              (!gw_ranks_lead(workspace->ranks) || append_line(workspace, name, line, err));
    json_decref(line);
    return ok;
}

// ---- Checkpoints ----

// gw_json_write would round the state's numbers.
static bool write_index(const gw_workspace *workspace, int number, json_t *state, gw_error *err) {
    json_t *index = json_pack("{s:i, s:i, s:O, s:O}", "format", INDEX_FORMAT, "number", number, "log_bytes",
                              workspace->log_bytes, "state", state);
    char *text = json_dumps(index, JSON_INDENT(2));
    gw_path path;
    bool ok = gw_json_built(text ? index : NULL, err) && text &&
              gw_path_join(&path, workspace->folder, INDEX_FILE, err) &&
              gw_file_write(path.text, text, strlen(text), err);
    free(text);
    json_decref(index);
    return ok;
}

static bool read_index(gw_workspace *workspace, gw_error *err) {
    json_t *index = read_json(workspace, INDEX_FILE, err), *log_bytes, *state;
    if (!index) return false;
    int format, number;
    bool ok = json_unpack(index, "{s:i, s:i, s:o, s:o}", "format", &format, "number", &number, "log_bytes",
                          &log_bytes, "state", &state) == 0 &&
              format == INDEX_FORMAT && number > 0 && number < INT_MAX / 2 &&
              json_object_update(workspace->log_bytes, log_bytes) == 0;
    if (ok) {
        workspace->checkpoint_number = number;
        workspace->state = json_incref(state);
    }
    json_decref(index);
    if (ok) return checkpoint_path(&workspace->checkpoint, workspace, number, err);
    return gw_fail(err, GW_BAD_INPUT,
                   "%s/" INDEX_FILE ": damaged, or from another version; train into a new --out",
                   workspace->folder);
}

bool gw_workspace_save(gw_workspace *workspace, json_t *state, gw_checkpoint_writer *write, void *context,
                       gw_error *err) {
    if (!gw_ranks_lead(workspace->ranks)) {
        gw_process_close(&workspace->scratch);
        json_decref(workspace->state);
        workspace->state = state;
        return gw_json_built(state, err);
    }
    int number = workspace->checkpoint_number + 1;
    gw_path folder;
    bool ok = gw_json_built(state, err) && checkpoint_path(&folder, workspace, number, err) &&
              gw_folder_make(folder.text, err) && write(context, folder.text, err) &&
              sync_path(folder.text, err) && each_log(workspace, sync_log, err) &&
              sync_path(workspace->folder, err) && write_index(workspace, number, state, err);
    if (!ok) {
        gw_error second;
        (void)remove_checkpoint(workspace, number, &second);
        json_decref(state);
        return false;
    }
    json_decref(workspace->state);
    workspace->state = state;
    workspace->checkpoint = folder;
    workspace->checkpoint_number = number;
    return sync_path(workspace->folder, err) && remove_checkpoint(workspace, number - 1, err);
}

const json_t *gw_workspace_state(const gw_workspace *workspace) {
    return workspace->state;
}

const char *gw_workspace_checkpoint(const gw_workspace *workspace) {
    return workspace->state ? workspace->checkpoint.text : NULL;
}

// ---- Opening and finishing ----

static bool remove_file(const gw_workspace *workspace, const char *name, gw_error *err) {
    gw_path path;
    return gw_path_join(&path, workspace->folder, name, err) && gw_folder_remove(path.text, err);
}

// Removes what only an unfinished run needs.
static bool tidy(const gw_workspace *workspace, gw_error *err) {
    return remove_checkpoint(workspace, workspace->checkpoint_number, err) &&
           remove_file(workspace, INDEX_FILE, err) && remove_file(workspace, GW_TRAINING_FILE, err);
}

static bool refuse_earlier_run(const gw_workspace *workspace, gw_error *err) {
    return gw_fail(
        err, GW_BAD_INPUT, "%s: %s", workspace->folder,
        holds(workspace, GW_MANIFEST_FILE)
            ? "the folder holds a finished model; choose a new or empty one"
            : "the folder holds an interrupted run; add --resume to go on with it, or choose a new folder");
}

static bool resume(gw_workspace *workspace, gw_error *err) {
    bool finished = holds(workspace, GW_MANIFEST_FILE);
    json_t *stored = read_json(workspace, finished ? GW_MANIFEST_FILE : GW_TRAINING_FILE, err);
    if (!stored) return false;
    bool same = gw_training_record_check(stored, workspace->record, err);
    if (same && finished) workspace->manifest = json_incref(stored);
    json_decref(stored);
    if (!same) return gw_fail_within(err, "%s", workspace->folder);
    if (holds(workspace, INDEX_FILE) && !read_index(workspace, err)) return false;
    workspace->already_finished = finished;
    if (finished) return tidy(workspace, err);  // a kill may have come just after the manifest
    // A kill can leave the checkpoint before the last, or part of the one after.
    return each_log(workspace, rewind_log, err) &&
           remove_checkpoint(workspace, workspace->checkpoint_number - 1, err) &&
           remove_checkpoint(workspace, workspace->checkpoint_number + 1, err);
}

static bool claim(gw_workspace *workspace, bool may_resume, gw_error *err) {
    bool holds_run = holds(workspace, GW_TRAINING_FILE) || holds(workspace, GW_MANIFEST_FILE);
    if (!gw_folder_claim(&workspace->lock, workspace->folder, holds_run, err)) return false;
    if (!holds_run) return write_json(workspace, GW_TRAINING_FILE, workspace->record, err);
    return may_resume ? resume(workspace, err) : refuse_earlier_run(workspace, err);
}

static void carry_standing(void *context, gw_parcel *parcel) {
    gw_workspace *workspace = context;
    gw_parcel_json(parcel, &workspace->manifest);
    gw_parcel_json(parcel, &workspace->state);
}

static bool claim_among_ranks(gw_workspace *workspace, bool may_resume, gw_error *err) {
    gw_ranks *ranks = workspace->ranks;
    if (!gw_ranks_check_same(ranks, workspace->record, "scenarios, models or settings", err) ||
        (gw_ranks_lead(ranks) && !claim(workspace, may_resume, err)) ||
        !gw_ranks_tell(ranks, carry_standing, workspace, err)) {
        return false;
    }
    if (!ranks || workspace->manifest || !workspace->state) return true;
    if (!gw_checkpoint_copy(&workspace->scratch, workspace->checkpoint.text, ranks, err)) return false;
    if (!gw_ranks_lead(ranks)) workspace->checkpoint = workspace->scratch.folder;
    return true;
}

gw_workspace *gw_workspace_open(const gw_workspace_def *def, gw_error *err) {
    gw_workspace *workspace = gw_alloc(1, sizeof *workspace, err);
    if (workspace) {
        workspace->folder = def->request->out;
        workspace->ranks = def->request->ranks;
        workspace->log_bytes = gw_json_built(json_object(), err);
        workspace->record = gw_training_record(def, err);
    }
    json_decref(def->settings);
    json_decref(def->inputs);
    if (workspace && workspace->log_bytes && workspace->record &&
        claim_among_ranks(workspace, def->request->resume, err)) {
        return workspace;
    }
    gw_workspace_close(workspace);
    return NULL;
}

void gw_workspace_close(gw_workspace *workspace) {
    if (!workspace) return;
    gw_folder_release(&workspace->lock);
    gw_process_close(&workspace->scratch);
    json_decref(workspace->record);
    json_decref(workspace->manifest);
    json_decref(workspace->log_bytes);
    json_decref(workspace->state);
    free(workspace);
}

bool gw_workspace_finished(const gw_workspace *workspace) {
    return workspace->manifest;
}

bool gw_workspace_finish(gw_workspace *workspace, json_t *model, json_t *results, gw_error *err) {
    json_t *manifest = json_copy(workspace->record);
    bool ok = gw_json_set(manifest, "model", model, err);
    ok = gw_json_set(manifest, "results", results, err) && ok;
    bool writes = gw_ranks_lead(workspace->ranks);
    ok = ok && (!writes || (each_log(workspace, sync_log, err) && sync_path(workspace->folder, err) &&
                            write_json(workspace, GW_MANIFEST_FILE, manifest, err)));
    if (!ok) {
        json_decref(manifest);
        return false;
    }
    workspace->manifest = manifest;
    return !writes || tidy(workspace, err);
}

json_t *gw_workspace_summary(const gw_workspace *workspace, gw_error *err) {
    json_t *summary = json_copy(workspace->manifest), *out = json_string(workspace->folder);
    if (gw_json_set(summary, "out", out ? out : json_null(), err) &&
        gw_json_set(summary, "already_finished", json_boolean(workspace->already_finished), err)) {
        return summary;
    }
    json_decref(summary);
    return NULL;
}
