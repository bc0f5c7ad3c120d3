#include "control/replay/log_reader.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/json.h"

enum { MAX_LINE_MIB = 16 };

bool gw_log_open(gw_log_reader *reader, const char *path, gw_error *err) {
    *reader = (gw_log_reader){0};
    if (!(gw_is_folder(path) ? gw_path_join(&reader->path, path, GW_DECISION_LOG_FILE, err)
                             : gw_path_format(&reader->path, err, "%s", path)))
        return false;
    reader->stream = fopen(reader->path.text, "rbe");
    return reader->stream || gw_file_fail(reader->path.text, "open", err);
}

void gw_log_close(gw_log_reader *reader) {
    if (reader->stream) (void)fclose(reader->stream);
    gw_text_free(&reader->text);
    json_decref(reader->line);
    *reader = (gw_log_reader){0};
}

bool gw_log_locate(const gw_log_reader *reader, gw_error *err) {
    return gw_fail_within(err, "%s: line %" PRId64, reader->path.text, reader->line_number);
}

// Unlike getline, it stops at the limit. The text is left empty at the end of the file.
static bool read_line(gw_log_reader *reader, gw_error *err) {
    gw_text_clear(&reader->text);
    reader->line_number++;
    for (int byte = 0; byte != EOF && byte != '\n';) {
        char block[BUFSIZ];
        size_t length = 0;
        while (length < sizeof block && byte != '\n' && (byte = getc_unlocked(reader->stream)) != EOF)
            block[length++] = (char)byte;
        gw_text_add_bytes(&reader->text, block, length);
        if (!gw_text_check(&reader->text, err)) return false;
        if (reader->text.length > (size_t)MAX_LINE_MIB << 20)
            return gw_fail(err, GW_BAD_INPUT, "it is over the limit of %d MiB", MAX_LINE_MIB);
    }
    return !ferror(reader->stream) || gw_file_fail(reader->path.text, "read", err);
}

static bool read_fields(gw_logged_decision *to, json_t *line, gw_error *err) {
    json_t *version = json_object_get(line, "version"), *override = NULL, *fallback = NULL;
    if (json_is_number(version) && json_number_value(version) != GW_DECISION_LOG_VERSION) {
        return gw_fail(err, GW_UNSUPPORTED, "it has version %g, and this greenwise reads %d",
                       json_number_value(version), GW_DECISION_LOG_VERSION);
    }
    *to = (gw_logged_decision){.faithful = json_object_get(line, "faithful")};
    double seed, number;
    json_error_t fault;
    if (json_unpack_ex(line, &fault, 0, "{sF ss ss sF sF ss ss ss s?o s?o}", "version", &number, "scenario",
                       &to->scenario, "controller", &to->controller, "seed", &seed, "time_s", &to->time_s,
                       "junction", &to->junction, "phase", &to->phase, "reason", &to->reason, "override",
                       &override, "fallback", &fallback) != 0 ||
        (json_is_object(override) &&
         json_unpack_ex(override, &fault, 0, "{ss ss}", "chosen", &to->chosen, "reason", &to->reason) != 0))
        return gw_fail(err, GW_BAD_INPUT, "this is no decision of `run` or `compare`: %s", fault.text);
    if (seed < 0 || seed >= 0x1p63 || seed != floor(seed))
        return gw_fail(err, GW_BAD_INPUT, "\"seed\" must be a whole number, from 0");
    const json_t *exact_seed = json_object_get(line, "seed");
    to->seed = json_is_integer(exact_seed) ? (uint64_t)json_integer_value(exact_seed) : (uint64_t)seed;
    to->overridden = to->chosen != NULL;
    if (!to->overridden) to->chosen = to->phase;
    to->fell_back = json_is_true(fallback);
    const json_t *prompt = json_object_get(line, "prompt"), *answer = json_object_get(line, "answer");
    if (json_is_string(prompt) != json_is_string(answer))
        return gw_fail(err, GW_BAD_INPUT, "\"prompt\" and \"answer\" must both be text");
    if (json_is_string(prompt)) to->prompt = prompt, to->answer = answer;
    return true;
}

bool gw_log_next(gw_log_reader *reader, const gw_logged_decision **decision, gw_error *err) {
    *decision = NULL;
    const char *bytes;
    size_t length;
    do {
        if (!read_line(reader, err)) return gw_log_locate(reader, err);
        if (reader->text.length == 0) return true;
        size_t skipped = gw_json_mark_bytes(reader->text.bytes, reader->text.length);
        skipped += strspn(reader->text.bytes + skipped, " \t\r\n");
        bytes = reader->text.bytes + skipped;
        length = reader->text.length - skipped;
    } while (length == 0);
    json_error_t fault;
    json_decref(reader->line);
    reader->line = json_loadb(bytes, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);
    if (!reader->line) {
        gw_error_set(err, GW_BAD_INPUT,
                     "not valid JSON: %s; a decision log has one whole object on each line", fault.text);
        return gw_log_locate(reader, err);
    }
    if (!read_fields(&reader->decision, reader->line, err)) return gw_log_locate(reader, err);
    *decision = &reader->decision;
    return true;
}
