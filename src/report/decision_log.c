// The first run writes straight into the log. The others may run beside it, so each writes a part of its own.
#include "report/decision_log.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/json.h"
#include "base/json_text.h"
#include "base/unicode.h"

enum { WRITTEN_BYTES = 1 << 16 };  // at a time

struct gw_decision_log {
    const gw_study *study;
    gw_file_writer file;
    FILE **streams;  // [run_count] open while the run lasts; NULL if there is no folder
    gw_text *lines;  // [run_count] those not yet written
};

// Those of a comparison that was killed.
static void remove_stale_parts(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (fnmatch(GW_DECISION_LOG_FILE ".*.partial", entry->d_name, 0) != 0) continue;
        gw_path part;
        gw_error ignored;
        if (gw_path_join(&part, folder, entry->d_name, &ignored)) (void)remove(part.text);
    }
    (void)closedir(listing);
}

gw_decision_log *gw_decision_log_create(const gw_study *study, const char *folder, gw_error *err) {
    gw_decision_log *log = gw_alloc(1, sizeof *log, err);
    if (!log) return NULL;
    log->study = study;
    if (folder) remove_stale_parts(folder);
    gw_path path;
    log->lines = gw_alloc((size_t)study->run_count, sizeof(gw_text), err);
    if (log->lines && folder && gw_path_join(&path, folder, GW_DECISION_LOG_FILE, err) &&
        gw_file_begin(&log->file, path.text, err)) {
        log->streams = (FILE **)gw_alloc((size_t)study->run_count, sizeof(FILE *), err);
    }
    if (log->streams || (log->lines && !folder)) return log;
    gw_decision_log_destroy(log);
    return NULL;
}

static bool part_path(gw_path *path, const gw_decision_log *log, int run, gw_error *err) {
    return gw_path_format(path, err, "%s.%d.partial", log->file.path.text, run);
}

void gw_decision_log_destroy(gw_decision_log *log) {
    if (!log) return;
    for (int run = 1; log->streams && run < log->study->run_count; run++) {
        gw_path part;
        gw_error ignored;
        if (log->streams[run]) (void)fclose(log->streams[run]);
        if (part_path(&part, log, run, &ignored)) (void)remove(part.text);
    }
    for (int run = 0; log->lines && run < log->study->run_count; run++) gw_text_free(&log->lines[run]);
    free(log->lines);
    gw_file_abandon(&log->file);
    free((void *)log->streams);
    free(log);
}

bool gw_decision_log_begin(gw_decision_log *log, const gw_run *run, gw_error *err) {
    if (!log->streams) return true;
    gw_path part;
    if (!part_path(&part, log, run->index, err)) return false;
    log->streams[run->index] = run->index == 0 ? log->file.stream : fopen(part.text, "wbe");
    return log->streams[run->index] || gw_file_fail(part.text, "write", err);
}

static bool write_lines(gw_decision_log *log, int run, gw_error *err) {
    gw_text *lines = &log->lines[run];
    bool ok = fwrite(gw_text_string(lines), 1, lines->length, log->streams[run]) == lines->length;
    gw_text_clear(lines);
    return ok || gw_file_fail(log->file.path.text, "write", err);
}

bool gw_decision_log_end(gw_decision_log *log, const gw_run *run, gw_error *err) {
    if (!log->streams) return true;
    if (!write_lines(log, run->index, err)) return false;
    gw_text_free(&log->lines[run->index]);
    FILE *stream = log->streams[run->index];
    log->streams[run->index] = NULL;
    return run->index == 0 || fclose(stream) == 0 || gw_file_fail(log->file.path.text, "write", err);
}

bool gw_decision_log_carry(gw_decision_log *log, const gw_run *run, gw_parcel *parcel, gw_error *err) {
    gw_parcel_text(parcel, &log->lines[run->index]);
    bool ok = gw_decision_log_begin(log, run, err) && gw_decision_log_end(log, run, err);
    gw_text_free(&log->lines[run->index]);
    return ok;
}

static bool append_part(gw_decision_log *log, int run, gw_error *err) {
    gw_path part;
    if (!part_path(&part, log, run, err)) return false;
    FILE *stream = fopen(part.text, "rbe");
    if (!stream) return gw_file_fail(part.text, "read", err);
    char block[1 << 16];
    bool ok = true;
    for (size_t size_bytes = sizeof block; ok && size_bytes == sizeof block;) {
        size_bytes = fread(block, 1, sizeof block, stream);
        ok = gw_file_append(&log->file, block, size_bytes, err);
    }
    if (ok && ferror(stream)) ok = gw_file_fail(part.text, "read", err);
    (void)fclose(stream);
    (void)remove(part.text);
    return ok;
}

bool gw_decision_log_commit(gw_decision_log *log, gw_error *err) {
    for (int run = 1; run < log->study->run_count; run++) {
        if (!append_part(log, run, err)) return false;
    }
    return gw_file_commit(&log->file, err);
}

void gw_decision_log_withdraw(gw_decision_log *log) {
    (void)remove(log->file.path.text);
}

// ---- Lines ----

bool gw_decision_add_reason(json_t *line, const gw_decision_record *record, gw_error *err) {
    const gw_signal *signal = &record->observation->layout->signals[record->signal];
    const gw_outcome *outcome = record->outcome;
    const gw_override *override = &outcome->override;
    if (override->cause == GW_NOT_OVERRIDDEN)
        return gw_json_set(line, "reason", gw_json_name(record->reason), err);
    gw_text reason = {0};
    gw_override_explain(&reason, override, signal, outcome->chosen, outcome->phase);
    bool ok = gw_text_check(&reason, err) && gw_json_set(line, "reason", json_string(reason.bytes), err);
    gw_text_free(&reason);
    bool by_call = override->movement != GW_NONE;
    return ok &&
           gw_json_set(line, "override",
                       json_pack("{ss ss so ss* so*}", "cause", gw_override_name(override->cause), "chosen",
                                 signal->phases[outcome->chosen].name, "reason", gw_json_name(record->reason),
                                 "movement", by_call ? signal->movements[override->movement].name : NULL,
                                 "waited_s", by_call ? json_real(override->waited_s) : NULL),
                       err);
}

static bool add_language(json_t *line, const gw_decision_record *record, gw_error *err) {
    const gw_decision *decision = record->decision;
    json_t *faithful = decision->faithfulness == GW_UNCHECKED
                           ? json_null()
                           : json_boolean(decision->faithfulness == GW_FAITHFUL);
    return gw_json_set(line, "prompt", gw_json_text(decision->prompt.bytes, decision->prompt.length), err) &&
           gw_json_set(line, "answer", gw_json_text(decision->answer.bytes, decision->answer.length), err) &&
           gw_json_set(line, "valid", json_boolean(!record->outcome->fell_back), err) &&
           gw_json_set(line, "faithful", faithful, err) &&
           (decision->sampled_answers == 0 ||
            gw_json_set(line, "confidence", json_real(gw_decision_confidence(decision)), err));
}

bool gw_decision_add_details(json_t *line, const gw_decision_record *record, gw_error *err) {
    return (!record->decision->notes || json_object_update(line, (json_t *)record->decision->notes) == 0 ||
            gw_json_built(NULL, err)) &&
           (!record->uses_language || add_language(line, record, err));
}

// All that follows the phase.
static bool add_account(gw_text *line, const gw_decision_record *record, gw_error *err) {
    const gw_outcome *outcome = record->outcome;
    if (outcome->override.cause == GW_NOT_OVERRIDDEN && !outcome->fell_back && !record->decision->notes &&
        !record->uses_language) {
        gw_put_string(line, ", \"reason\": ", record->reason);
        return true;
    }
    json_t *members = json_object();
    bool ok = gw_decision_add_reason(members, record, err) &&
              (!outcome->fell_back || gw_json_set(members, "fallback", json_true(), err)) &&
              gw_decision_add_details(members, record, err);
    gw_text_add(line, ", ");
    gw_json_dump_to(line, members, GW_JSON_LINE | JSON_EMBED);
    json_decref(members);
    return ok;
}

bool gw_decision_log_add(gw_decision_log *log, const gw_run *run, const gw_decision_record *record,
                         gw_error *err) {
    const gw_study *study = log->study;
    const gw_signal *signal = &record->observation->layout->signals[record->signal];
    gw_text *line = &log->lines[run->index];
    gw_put_integer(line, "{\"version\": ", GW_DECISION_LOG_VERSION);
    gw_put_string(line, ", \"scenario\": ", study->sites[run->scenario].scenario->name);
    gw_put_string(line, ", \"controller\": ", study->def.controllers[run->controller]);
    gw_put_integer(line, ", \"seed\": ", (int64_t)run->seed);
    gw_put_real(line, ", \"time_s\": ", record->observation->time_s);
    gw_put_string(line, ", \"junction\": ", signal->name);
    gw_put_string(line, ", \"phase\": ", signal->phases[record->outcome->phase].name);
    if (!add_account(line, record, err)) return false;
    gw_text_add(line, "}\n");
    return gw_text_check(line, err) &&
           (!log->streams || line->length < WRITTEN_BYTES || write_lines(log, run->index, err));
}
