#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/suggest.h"
#include "base/unicode.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "report/table.h"
#include "scenario/benchmark_store.h"

#define EVERY_BENCHMARK "all"

static const char *const STATES[] = {[GW_FILE_PRESENT] = "present",
                                     [GW_FILE_DOWNLOADED] = "downloaded",
                                     [GW_FILE_REPLACED] = "replaced",
                                     [GW_FILE_MISSING] = "missing",
                                     [GW_FILE_DAMAGED] = "damaged"};

// That of the file with the most to say.
static const char *state_of(const gw_stored_benchmark *stored) {
    gw_file_state state = GW_FILE_PRESENT;
    for (int i = 0; stored->benchmark->files[i]; i++)
        if (stored->files[i].state > state) state = stored->files[i].state;
    return STATES[state];
}

static gw_path source_of(const gw_benchmark *benchmark) {
    gw_path page;
    (void)snprintf(page.text, sizeof page.text, "https://github.com/%s/tree/%s/%s", benchmark->repository,
                   benchmark->commit, benchmark->path);
    return page;
}

// ---- Showing ----

static json_t *file_json(const gw_stored_benchmark *stored, int index, const gw_fetch_def *def,
                         gw_error *err) {
    const gw_published_file *published = stored->benchmark->files[index];
    const gw_stored_file *file = &stored->files[index];
    gw_path url;
    if (!gw_benchmark_url(&url, stored->benchmark, index, def, err)) return NULL;
    return json_pack("{s:o, s:s, s:s, s:I, s:s, s:o*}", "path", gw_json_name(file->path.text), "state",
                     STATES[file->state], "url", url.text, "size_bytes", (json_int_t)published->size_bytes,
                     "sha256", published->sha256, "old_copy",
                     file->state == GW_FILE_REPLACED ? gw_json_name(file->kept_path.text) : NULL);
}

static json_t *benchmark_json(const gw_stored_benchmark *stored, const gw_fetch_def *def, gw_error *err) {
    const gw_benchmark *benchmark = stored->benchmark;
    json_t *files = json_array();
    for (int i = 0; benchmark->files[i]; i++) files = gw_json_append(files, file_json(stored, i, def, err));
    return json_pack("{s:s, s:s, s:s?, s:s, s:o}", "name", benchmark->name, "state", state_of(stored),
                     "licence", benchmark->licence, "source", source_of(benchmark).text, "files", files);
}

static void add_row(gw_table *table, const gw_stored_benchmark *stored) {
    const gw_benchmark *benchmark = stored->benchmark;
    double size_bytes = 0;
    for (int i = 0; benchmark->files[i]; i++) size_bytes += (double)benchmark->files[i]->size_bytes;
    gw_table_add(table, benchmark->name);
    gw_table_add(table, state_of(stored));
    gw_table_add_number(table, size_bytes / 1e6, 1);
    gw_table_add(table, benchmark->repository);
    gw_table_add(table, benchmark->licence ? benchmark->licence : "none stated");
    gw_table_end_row(table);
}

static bool print_fetched(const gw_stored_benchmark *stored, gw_error *err) {
    const gw_benchmark *benchmark = stored->benchmark;
    gw_text text = {0};
    gw_text_addf(&text, "%s is in %s\n  Source: %s\n  Licence: %s\n", benchmark->name, stored->folder.text,
                 source_of(benchmark).text,
                 benchmark->licence ? benchmark->licence
                                    : "none stated, so ask the publisher before passing it on");
    for (int i = 0; benchmark->files[i]; i++) {
        const gw_stored_file *file = &stored->files[i];
        gw_text_addf(&text, "  %s: %s, SHA-256 checked", benchmark->files[i]->name, STATES[file->state]);
        if (file->state == GW_FILE_REPLACED)
            gw_text_addf(&text, "; the copy that differed is now %s", strrchr(file->kept_path.text, '/') + 1);
        gw_text_add(&text, "\n");
    }
    return gw_print_text(&text, err);
}

// ---- The request ----

static bool check_name(const char *name, gw_error *err) {
    if (gw_find_benchmark(name) || strcasecmp(name, EVERY_BENCHMARK) == 0) return true;
    gw_text names = {0};
    gw_benchmark_list(&names);
    gw_text_add(&names, ", " EVERY_BENCHMARK);
    gw_error_set(err, GW_BAD_USAGE, "unknown benchmark \"%.100s\"%s; choose from %s", name,
                 gw_suggest(name, gw_text_string(&names)).text, gw_text_string(&names));
    gw_text_free(&names);
    return false;
}

static bool is_named(const gw_benchmark *benchmark, const gw_job *job) {
    for (int i = 0; i < job->operand_count; i++) {
        const char *name = job->operands[i];
        if (gw_find_benchmark(name) == benchmark || strcasecmp(name, EVERY_BENCHMARK) == 0) return true;
    }
    return false;
}

static bool read_request(gw_fetch_def *def, const gw_job *job, gw_error *err) {
    for (int i = 0; i < job->operand_count; i++)
        if (!check_name(job->operands[i], err)) return false;
    *def = gw_default_fetch_def();
    const char *mirror = getenv("GREENWISE_MIRROR");
    if (mirror && *mirror &&
        snprintf(def->mirror, sizeof def->mirror, "%s", mirror) >= (int)sizeof def->mirror)
        return gw_fail(err, GW_BAD_USAGE, "GREENWISE_MIRROR must be under %zu bytes long",
                       sizeof def->mirror);
    return gw_settings_read(def, gw_fetch_settings, job->config, GW_FETCH_SECTION, err) &&
           gw_fetch_check(def, err);
}

// ---- Doing it. Each of these two adds to `*described` if there is one, and else prints. ----

static bool list(json_t **described, const char *folder, const gw_fetch_def *def, gw_error *err) {
    gw_table table = {.text_columns = ~gw_set_of(2)};
    gw_text_add(&table.cells, "name\tstate\tMB\tpublisher on GitHub\tlicence\t\n");
    bool ok = true;
    for (int i = 0; ok && gw_benchmark_at(i); i++) {
        gw_stored_benchmark stored;
        ok = gw_benchmark_inspect(&stored, gw_benchmark_at(i), folder, err);
        if (ok) add_row(&table, &stored);
        if (ok && described) *described = gw_json_append(*described, benchmark_json(&stored, def, err));
    }
    gw_text text = {0};
    gw_text_addf(&text, "Benchmarks in %s\n\n", folder);
    gw_table_finish(&table, "  ", &text);
    gw_text_add(&text,
                "\nDownload or repair them with `greenwise fetch NAME...` or `greenwise fetch all`.\n");
    ok = ok && (described || gw_print_text(&text, err));
    gw_text_free(&text);
    return ok;
}

static bool bring_one(json_t **described, const gw_benchmark *benchmark, const char *folder,
                      const gw_fetch_def *def, gw_error *err) {
    gw_stored_benchmark stored;
    gw_progress_printer printer = {0};
    gw_progress progress = gw_progress_to_stderr(&printer);
    bool ok = gw_benchmark_fetch(&stored, benchmark, folder, def, &progress, err);
    gw_progress_printer_finish(&printer);
    if (ok && described) *described = gw_json_append(*described, benchmark_json(&stored, def, err));
    return ok && (described || print_fetched(&stored, err));
}

// A publisher that has gone must not keep the others' benchmarks away. Its own are not tried after the first.
static bool bring(json_t **described, const char *folder, const gw_fetch_def *def, const gw_job *job,
                  gw_error *err) {
    const char *failed_publisher = NULL;
    gw_error later;
    for (int i = 0; gw_benchmark_at(i); i++) {
        const gw_benchmark *benchmark = gw_benchmark_at(i);
        if (!is_named(benchmark, job)) continue;
        bool hopeless = failed_publisher && strcmp(benchmark->repository, failed_publisher) == 0;
        if (!hopeless && bring_one(described, benchmark, folder, def, failed_publisher ? &later : err))
            continue;
        if (failed_publisher)
            gw_error_set(err, err->status, "%s; nor was %s fetched", err->message, benchmark->name);
        failed_publisher = benchmark->repository;
    }
    return !failed_publisher;
}

static bool fetch(const gw_job *job, gw_error *err) {
    gw_fetch_def def;
    gw_path folder;
    if (!read_request(&def, job, err) ||
        !gw_benchmarks_folder(&folder, gw_job_scenario(job, NULL).data_folder, err))
        return false;
    json_t *benchmarks = json_array(), **described = job->json ? &benchmarks : NULL;
    bool ok = job->operand_count > 0 ? bring(described, folder.text, &def, job, err)
                                     : list(described, folder.text, &def, err);
    if (ok && job->json) {
        json_t *result = json_pack("{s:s, s:o, s:O, s:{s:o}}", "greenwise", GW_VERSION, "folder",
                                   gw_json_name(folder.text), "benchmarks", benchmarks, "settings",
                                   GW_FETCH_SECTION, gw_settings_json(&def, gw_fetch_settings));
        ok = gw_print_json(gw_json_built(result, err), err);
    }
    json_decref(benchmarks);
    return ok;
}

const gw_command gw_fetch_command = {
    .name = "fetch",
    .summary = "download benchmarks from their publishers, or list them",
    .usage = "fetch [NAME...] [options]",
    .details = "With no NAME, it lists each benchmark's size and licence, and whether it is here; `all` "
               "names them all.\n"
               "Files come from a pinned commit, are checked against their SHA-256, and go under "
               "$GREENWISE_DATA, or\n"
               "else ~/.cache/greenwise. A damaged file is replaced.\n\n"
               "Example:\n"
               "  greenwise fetch hangzhou1 cologne1\n",
    .takes = GW_TAKES_FETCH,
    .run = fetch,
};
