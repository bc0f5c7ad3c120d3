// Results go to standard output and progress to standard error.
#ifndef GW_CLI_PRINT_H
#define GW_CLI_PRINT_H

#include <jansson.h>

#include "api/results.h"
#include "base/text.h"

// Prints the text less any control characters but newlines, and frees it. Fails if building it did.
bool gw_print_text(gw_text *text, gw_error *err);

// Prints the value and releases it. NULL stands for a builder that failed and has filled `err`.
bool gw_print_json(json_t *value, gw_error *err);

// To standard error. It frees the text too.
bool gw_print_messages(gw_text *text, gw_error *err);

// Shows each stage's progress and time left: on one line of a terminal, or else as a line now and then.
// Work that ends within a second shows nothing. A zeroed struct is ready.
typedef struct gw_progress_printer {
    char stage[128];
    double started_s, shown_s;
    double done_at_start, done;
    bool line_open;
} gw_progress_printer;

gw_progress gw_progress_to_stderr(gw_progress_printer *printer);

// Call before printing anything else.
void gw_progress_printer_finish(gw_progress_printer *printer);

// Does the work, with its progress, and prints its results and warnings.
bool gw_print_work(gw_work *work, const gw_job *job, gw_error *err);

#endif
