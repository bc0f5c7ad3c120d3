#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/json.h"
#include "base/unicode.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "report/plan_warnings.h"
#include "service/server.h"

static void tell(void *context, const char *message) {
    (void)context;
    gw_text text = {0};
    gw_error ignored;
    gw_text_addf(&text, "greenwise: %s\n", message);
    (void)gw_print_messages(&text, &ignored);
}

static bool announce(const gw_server *server, const gw_server_def *def, bool as_json, gw_error *err) {
    int junctions = def->site->layout->signal_count;
    gw_text text = {0};
    if (as_json) {
        // On one line, so that a script can wait for it.
        gw_text_add_json(&text, json_pack("{ss si so}", "url", gw_server_url(server), "junctions", junctions,
                                          "audit_log", gw_json_name(gw_server_audit_folder(server))));
    } else {
        gw_text_addf(&text,
                     "Serving %d junction%s with %s at %s\nAudit log: %s\n"
                     "This is advice for a certified signal controller. It does not replace one.",
                     junctions, junctions == 1 ? "" : "s", def->controller, gw_server_url(server),
                     gw_server_audit_folder(server));
    }
    gw_text_add(&text, "\n");
    return gw_print_text(&text, err);
}

// Before any thread starts, a GPU driver's included, so that none of them takes the signals instead.
static int watch_for_stop(gw_error *err) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    int descriptor = sigprocmask(SIG_BLOCK, &stops, NULL) == 0 ? signalfd(-1, &stops, SFD_CLOEXEC) : -1;
    if (descriptor < 0) gw_error_set(err, GW_RUN_FAILED, "cannot watch for signals: %s", strerror(errno));
    return descriptor;
}

// Each junction may keep a connection open, and the usual soft limit is 1024 descriptors.
static void allow_more_connections(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &limit);
}

static bool warn(const gw_site *site, gw_error *err) {
    gw_text text = {0};
    gw_plan_warnings(&text, site);
    return gw_print_messages(&text, err);
}

static bool serve_site(const gw_job *job, const gw_site *site, gw_error *err) {
    gw_server_def def = {
        .site = site,
        .controller = job->controllers[0],
        .seed = job->seed_given ? job->traffic.seed : site->scenario->seed,
        // Threads that wait for each other stall whenever anything else wants a core.
        .threads = job->threads_given ? job->threads : 1,
        .config = job->config,
        .audit_folder = job->out,
        .access = {job->host, job->port, getenv(GW_TOKEN_VARIABLE), job->token_path},
        .alarm = {tell, NULL},
    };
    allow_more_connections();
    int stop = watch_for_stop(err);
    if (stop < 0) return false;
    gw_server *server = gw_device_check(job->device, err) ? gw_server_create(&def, err) : NULL;
    bool ok = server && warn(site, err) && announce(server, &def, job->json, err) &&
              gw_server_run(server, stop, err);
    gw_server_destroy(server);
    (void)close(stop);
    return ok;
}

static bool serve(const gw_job *job, gw_error *err) {
    gw_scenario_def scenario;
    if (!gw_job_one_scenario(job, &scenario, err)) return false;
    if (job->controller_count != 1)
        return gw_fail(err, GW_BAD_USAGE, "serve takes one --controller, such as critic or dglight");
    gw_site site;
    bool ok = gw_site_load(&site, &scenario, &job->protocol, err) && serve_site(job, &site, err);
    gw_site_free(&site);
    return ok;
}

const gw_command gw_serve_command = {
    .name = "serve",
    .summary = "advise real signal controllers over HTTP, with a reason and an audit log",
    .usage = "serve SCENARIO --controller NAME[:MODEL] [--port N] [options]",
    .details =
        "It advises a certified controller, and does not replace one. It runs until SIGTERM or Ctrl-C.\n"
        "GET /v1/junctions lists the junctions, each with an example for POST /v1/decisions, and\n"
        "GET /openapi.json describes the rest. plan, webster and ddr cannot be served.\n"
        "--out holds the audit log, and may hold an earlier one to go on from. By default it is under\n"
        "~/.local/state/greenwise/audit, and --threads is 1.\n\n"
        "Example:\n"
        "  greenwise serve grid:4x4 --controller dglight\n",
    .takes = GW_TAKES_SCENARIO | GW_TAKES_CONTROLLER | GW_TAKES_SERVER,
    .run = serve,
};
