// Reads decisions.jsonl, a line at a time. docs/running.md describes it.
#ifndef GW_CONTROL_REPLAY_LOG_READER_H
#define GW_CONTROL_REPLAY_LOG_READER_H

#include <jansson.h>
#include <stdint.h>

#include "base/file.h"
#include "base/text.h"

#define GW_DECISION_LOG_FILE "decisions.jsonl"
enum { GW_DECISION_LOG_VERSION = 1 };

// It lasts until the reader next moves.
typedef struct gw_logged_decision {
    const char *scenario, *controller, *junction;
    uint64_t seed;
    double time_s;
    const char *phase;            // carried out
    const char *chosen, *reason;  // the controller's or the fallback's, before the guard
    bool overridden, fell_back;
    const json_t *prompt, *answer;  // strings; both NULL unless it is a language model's
    const json_t *faithful;         // true, false, or anything else if it was not checked
} gw_logged_decision;

// A zeroed struct is closed.
typedef struct gw_log_reader {
    gw_path path;
    FILE *stream;
    int64_t line_number;
    gw_text text;
    json_t *line;
    gw_logged_decision decision;
} gw_log_reader;

// `path` is the file or its folder. Close the reader whether or not it succeeds.
bool gw_log_open(gw_log_reader *reader, const char *path, gw_error *err);
void gw_log_close(gw_log_reader *reader);

// *decision is NULL at the end.
bool gw_log_next(gw_log_reader *reader, const gw_logged_decision **decision, gw_error *err);

// Puts the file and the last line that was read before the message. Always false.
bool gw_log_locate(const gw_log_reader *reader, gw_error *err);

#endif
