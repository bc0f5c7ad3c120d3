#include <string.h>

#include "base/file.h"
#include "base/folder.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "report/counts.h"
#include "scenario/junction/file.h"

static bool save(const gw_intersection *junction, const char *folder, gw_error *err) {
    gw_folder_lock lock = {0};
    gw_path path;
    bool ok = gw_path_join(&path, folder, GW_JUNCTION_FILE, err) &&
              gw_folder_claim(&lock, folder, false, err) && gw_intersection_write(junction, path.text, err);
    gw_folder_release(&lock);
    return ok;
}

static void add_shell_word(gw_text *text, const char *word) {
    const char *quote = strpbrk(word, " \t\"'\\$`&|;<>()[]{}*?!#~") ? "'" : "";
    gw_text_add(text, quote);
    for (; *word; word++) gw_text_addf(text, *word == '\'' ? "'\\%c'" : "%c", *word);
    gw_text_add(text, quote);
}

static bool show(const gw_counts *counts, const gw_counts_def *def, const gw_job *job, gw_error *err) {
    if (job->json) return gw_print_json(gw_counts_json(counts, def, err), err);
    gw_text text = {0};
    gw_counts_text(&text, counts);
    if (job->out) {
        gw_text_addf(&text, "\nCorrect what you know better in %s/%s, then run:\n  greenwise compare ",
                     job->out, GW_JUNCTION_FILE);
        add_shell_word(&text, job->out);
        gw_text_add(&text, " --controller plan --controller actuated --controller critic\n");
    } else {
        gw_text_add(&text, "\nNothing was written. Add --out DIR to keep this as a scenario.\n");
    }
    return gw_print_text(&text, err);
}

static bool warn(const gw_counts *counts, gw_error *err) {
    gw_text text = {0};
    gw_counts_warnings(&text, counts);
    return gw_print_messages(&text, err);
}

static bool import(const gw_job *job, gw_error *err) {
    if (job->operand_count != 1)
        return gw_fail(err, GW_BAD_USAGE, "name one file of counts, or one folder made by count");
    gw_counts_def def = gw_default_counts_def();
    def.path = job->operands[0];
    def.site = job->site;
    def.date = job->date;
    def.from = job->from;
    def.to = job->to;
    if (!gw_settings_read(&def, gw_counts_settings, job->config, GW_COUNTS_SECTION, err)) return false;
    gw_counts *counts = gw_counts_read(&def, err);
    bool ok = counts && (!job->out || save(&counts->junction, job->out, err)) &&
              show(counts, &def, job, err) && warn(counts, err);
    gw_counts_destroy(counts);
    return ok;
}

const gw_command gw_import_command = {
    .name = "import",
    .summary = "make a scenario from turning-movement counts",
    .usage = "import COUNTS --out DIR [options]",
    .details =
        "COUNTS is a CSV, xlsx or xls file (Synchro UTDF, Miovision, or a table with headings such as NBL "
        "or\n"
        "\"Northbound Left\"), or a folder made by count. DIR is then a SCENARIO for the other commands.\n\n"
        "Example:\n"
        "  greenwise import counts.csv --date 2020-01-15 --from 16:00 --to 17:00 --out junction\n",
    .takes = GW_TAKES_COUNTS,
    .run = import,
};
