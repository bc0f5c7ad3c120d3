#include "cli/print.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/unicode.h"

static bool flush_results(bool written, gw_error *err) {
    return (written && fflush(stdout) == 0) || gw_file_fail("standard output", "write", err);
}

bool gw_print_text(gw_text *text, gw_error *err) {
    bool ok =
        gw_text_make_printable(text, err) && flush_results(fputs(gw_text_string(text), stdout) != EOF, err);
    gw_text_free(text);
    return ok;
}

bool gw_print_messages(gw_text *text, gw_error *err) {
    bool ok = gw_text_make_printable(text, err);
    if (ok) (void)fputs(gw_text_string(text), stderr);
    gw_text_free(text);
    return ok;
}

bool gw_print_json(json_t *value, gw_error *err) {
    bool ok =
        value && flush_results(json_dumpf(value, stdout, GW_JSON_PRETTY) == 0 && putchar('\n') != EOF, err);
    json_decref(value);
    return ok;
}

// ---- Progress ----

static const double QUIET_S = 1, TERMINAL_INTERVAL_S = 0.2, LOG_INTERVAL_S = 10;

static void describe(gw_text *line, const gw_progress_printer *printer, const gw_progress_update *update,
                     double now_s) {
    gw_text_add(line, update->stage);
    if (update->total > 0) gw_text_addf(line, ": %.0f%%", 100 * update->done / update->total);
    double done_since = update->done - printer->done_at_start;
    if (update->done < update->total && done_since > 0) {
        double left_s = (now_s - printer->started_s) / done_since * (update->total - update->done);
        gw_text_addf(line, left_s < 100 ? ", %.0f s left" : ", %.0f min left",
                     left_s < 100 ? left_s : left_s / 60);
    }
    if (update->detail) gw_text_addf(line, "; %s", update->detail);
}

static void show(gw_progress_printer *printer, const gw_progress_update *update, double now_s,
                 bool on_terminal) {
    gw_text line = {0}, printable = {0};
    describe(&line, printer, update, now_s);
    gw_text_add_printable(&printable, line.bytes, line.length);
    (void)fprintf(stderr, on_terminal ? "\r%s\033[K" : "%s\n", gw_text_string(&printable));
    gw_text_free(&line);
    gw_text_free(&printable);
    printer->line_open = on_terminal;
    printer->shown_s = now_s;
}

static void report(void *context, const gw_progress_update *update) {
    gw_progress_printer *printer = context;
    double now_s = gw_clock_s();
    if (strncmp(printer->stage, update->stage, sizeof printer->stage - 1) != 0 ||
        update->done < printer->done) {
        gw_progress_printer_finish(printer);
        *printer = (gw_progress_printer){.started_s = now_s, .done_at_start = update->done};
        (void)snprintf(printer->stage, sizeof printer->stage, "%s", update->stage);
    }
    bool just_ended = update->done == update->total && printer->done < update->total;
    printer->done = update->done;
    if (now_s - printer->started_s < QUIET_S) return;
    bool on_terminal = isatty(STDERR_FILENO);
    if (just_ended || printer->shown_s == 0 ||
        now_s - printer->shown_s >= (on_terminal ? TERMINAL_INTERVAL_S : LOG_INTERVAL_S)) {
        show(printer, update, now_s, on_terminal);
    }
}

gw_progress gw_progress_to_stderr(gw_progress_printer *printer) {
    return (gw_progress){.report = report, .context = printer};
}

void gw_progress_printer_finish(gw_progress_printer *printer) {
    if (printer->line_open) (void)fputc('\n', stderr);
    printer->line_open = false;
}

// ---- A command ----

bool gw_print_work(gw_work *work, const gw_job *job, gw_error *err) {
    gw_progress_printer printer = {0};
    gw_results results = {0};
    bool ok = work(&results, job,
                   gw_ranks_lead(job->ranks) ? gw_progress_to_stderr(&printer) : (gw_progress){0}, err);
    gw_progress_printer_finish(&printer);
    if (results.summary) {
        bool printed =
            job->json ? gw_print_json(json_incref(results.summary), err) : gw_print_text(&results.text, err);
        ok = printed && gw_print_messages(&results.warnings, err) && ok;
    }
    gw_results_free(&results);
    return ok;
}
