#include "control/replay/log_reader.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/json_advice.h"
#include "base/json_members.h"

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

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static bool read_fields(gw_logged_decision *to, json_t *line, gw_error *err) {
    json_t *version = json_object_get(line, "version"), *override = json_object_get(line, "override");
    if (json_is_number(version) && json_number_value(version) != GW_DECISION_LOG_VERSION) {
        return gw_fail(err, GW_UNSUPPORTED, "it has version %g, and this greenwise reads %d",
                       json_number_value(version), GW_DECISION_LOG_VERSION);
    }
    static const gw_json_member members[] = {{"version", .kind = GW_JSON_NUMBER},
                                             {"scenario", .kind = GW_JSON_TEXT},
                                             {"controller", .kind = GW_JSON_TEXT},
                                             {"seed", .kind = GW_JSON_NUMBER},
                                             {"time_s", .kind = GW_JSON_NUMBER},
                                             {"junction", .kind = GW_JSON_TEXT},
                                             {"phase", .kind = GW_JSON_TEXT},
                                             {"reason", .kind = GW_JSON_TEXT},
                                             {0}};
    static const gw_json_member of_override[] = {
        {"chosen", .kind = GW_JSON_TEXT}, {"reason", .kind = GW_JSON_TEXT}, {0}};
    if (!gw_json_has_members(line, members, err))
        return gw_fail_within(err, "this is no decision of `run` or `compare`");
    bool overridden = json_is_object(override);
    if (overridden && !gw_json_has_members(override, of_override, err))
        return gw_fail_within(err, "override");
    *to = (gw_logged_decision){.scenario = text_of(line, "scenario"),
                               .controller = text_of(line, "controller"),
                               .time_s = json_number_value(json_object_get(line, "time_s")),
                               .junction = text_of(line, "junction"),
                               .phase = text_of(line, "phase"),
                               .chosen = overridden ? text_of(override, "chosen") : text_of(line, "phase"),
                               .reason = text_of(overridden ? override : line, "reason"),
                               .overridden = overridden,
                               .fell_back = json_is_true(json_object_get(line, "fallback")),
                               .faithful = json_object_get(line, "faithful")};
    const json_t *exact_seed = json_object_get(line, "seed");
    double seed = json_number_value(exact_seed);
    if (seed < 0 || seed >= 0x1p63 || seed != floor(seed))
        return gw_fail(err, GW_BAD_INPUT, "\"seed\" must be a whole number, from 0");
    to->seed = json_is_integer(exact_seed) ? (uint64_t)json_integer_value(exact_seed) : (uint64_t)seed;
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
        bool opens_only = strspn(bytes, "[{ \t\r\n") == length;
        gw_error_set(err, GW_BAD_INPUT,
                     "not valid JSON: %s%s; a decision log has one whole object on each line", fault.text,
                     opens_only ? "; the file is indented, or a list"
                                : gw_jansson_advice(bytes, length, &fault));
        return gw_log_locate(reader, err);
    }
    if (!read_fields(&reader->decision, reader->line, err)) return gw_log_locate(reader, err);
    *decision = &reader->decision;
    return true;
}
