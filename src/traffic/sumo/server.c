#include "traffic/sumo/server.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario/sumo/xml.h"

// ---- Finding SUMO ----

typedef struct installation {
    gw_path program;  // absolute, as is the next
    gw_path home;     // above the program's folder
} installation;

static bool find_under(installation *sumo, const char *folder, const char *home) {
    gw_error ignored;
    gw_path named;
    return gw_path_format(&named, &ignored, "%s%s", folder, home) && realpath(named.text, sumo->home.text) &&
           gw_path_join(&sumo->program, sumo->home.text, "bin/sumo", &ignored) &&
           gw_is_file(sumo->program.text);
}

static bool find_on_path(installation *sumo) {
    gw_path found;
    if (!gw_find_on_path(&found, "sumo") || !realpath(found.text, sumo->home.text)) return false;
    sumo->program = found.text[0] == '/' ? found : sumo->home;  // a launcher may go by the name of its link
    for (int up = 0; up < 2 && strchr(sumo->home.text, '/'); up++) *strrchr(sumo->home.text, '/') = '\0';
    return true;
}

static bool find_sumo(installation *sumo, gw_error *err) {
    const char *home = getenv("SUMO_HOME");
    gw_path own;
    if (home && *home && find_under(sumo, home, "")) return true;
    if (!gw_own_folder(&own, err)) return false;
    // Beside the program in a checkout; beside the Python package where pip installed both.
    return find_under(sumo, own.text, "/sumo") || find_under(sumo, own.text, "/../sumo") ||
           find_on_path(sumo) ||
           gw_fail(
               err, GW_UNSUPPORTED,
               "this scenario needs SUMO, and there is no $SUMO_HOME/bin/sumo, no %s/sumo/bin/sumo and no "
               "sumo on the PATH; install it, as with `pip install eclipse-sumo`",
               own.text);
}

// Its makers' package brings map projections of its own, and looks for them only where it is told to.
static bool start_program(gw_process *process, const installation *sumo, char *const *argv,
                          const char *config_path, gw_error *err) {
    gw_path folder, projections, variables[3];
    if (!gw_path_beside(&folder, config_path, ".", err)) return false;
    if (!gw_path_join(&projections, sumo->home.text, "data/proj", err)) return false;
    if (!gw_is_folder(projections.text))
        return gw_process_start(process, argv, (char *[]){NULL}, folder.text, err);
    return gw_path_format(&variables[0], err, "SUMO_HOME=%s", sumo->home.text) &&
           gw_path_format(&variables[1], err, "PROJ_DATA=%s", projections.text) &&
           gw_path_format(&variables[2], err, "PROJ_LIB=%s", projections.text) &&
           gw_process_start(process, argv,
                            (char *[]){variables[0].text, variables[1].text, variables[2].text, NULL},
                            folder.text, err);
}

// ---- Connecting ----

static bool fail_socket(gw_error *err) {
    return gw_fail(err, GW_IO_FAILED, "cannot reach SUMO on a loopback port: %s", strerror(errno));
}

// Binds a free port and holds it, so that the system gives it to nobody else. SUMO can still listen there,
// since both sockets have SO_REUSEADDR and ours never listens. Returns the socket, or -1.
static int reserve_port(struct sockaddr_in *address, gw_error *err) {
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof *address;
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (holder >= 0 && bind(holder, (struct sockaddr *)address, size) == 0 &&
        setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        getsockname(holder, (struct sockaddr *)address, &size) == 0) {
        return holder;
    }
    fail_socket(err);
    if (holder >= 0) close(holder);
    return -1;
}

// SUMO listens on every address until its one client comes, so this knocks often.
static bool connect_to(gw_sumo_server *server, const struct sockaddr_in *address, gw_error *err) {
    enum { KNOCKS_PER_S = 2000 };
    for (int knock = 0; knock < KNOCKS_PER_S * GW_TRACI_SILENCE_LIMIT_S; knock++) {
        if (gw_process_ends(&server->process, 1.0 / KNOCKS_PER_S))
            return gw_fail(err, GW_RUN_FAILED, "SUMO ended as it started");
        int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (client < 0) return fail_socket(err);
        if (connect(client, (const struct sockaddr *)address, sizeof *address) == 0) {
            server->port = ntohs(address->sin_port);
            return gw_traci_open(&server->traci, client, err);
        }
        bool early = errno == ECONNREFUSED || errno == EINTR || fail_socket(err);
        close(client);
        if (!early) return false;
    }
    return gw_fail(err, GW_RUN_FAILED, "SUMO did not open its port in %d s", GW_TRACI_SILENCE_LIMIT_S);
}

static bool start(gw_sumo_server *server, const gw_sumo_run *run, gw_arena *arena, gw_error *err) {
    installation sumo;
    struct sockaddr_in address;
    gw_sumo_stop(server);
    if (!find_sumo(&sumo, err) || !gw_process_open(&server->process, err)) return false;
    int holder = reserve_port(&address, err);
    if (holder < 0) return false;
    char **argv = gw_sumo_command_line(arena, sumo.program.text, run, server->process.folder.text,
                                       ntohs(address.sin_port), err);
    bool ok = argv && start_program(&server->process, &sumo, argv, run->scenario->sumo->config_path, err) &&
              connect_to(server, &address, err);
    close(holder);
    return ok;
}

static bool reload(gw_sumo_server *server, const gw_sumo_run *run, gw_arena *arena, gw_error *err) {
    char **argv = gw_sumo_command_line(arena, "sumo", run, server->process.folder.text, server->port, err);
    if (argv) gw_traci_load(&server->traci, argv + 1);
    return argv != NULL;
}

bool gw_sumo_load(gw_sumo_server *server, const gw_sumo_run *run, gw_error *err) {
    gw_arena arena = {0};
    bool ok = server->port ? reload(server, run, &arena, err) : start(server, run, &arena, err);
    gw_arena_free(&arena);
    return ok;
}

// ---- Ending ----

static void disconnect(gw_sumo_server *server) {
    if (server->port) gw_traci_close(&server->traci);
    server->port = 0;
}

bool gw_sumo_await_exit(gw_sumo_server *server, gw_error *err) {
    disconnect(server);
    if (!gw_process_ends(&server->process, GW_TRACI_SILENCE_LIMIT_S))
        return gw_fail(err, GW_RUN_FAILED, "SUMO did not exit in %d s", GW_TRACI_SILENCE_LIMIT_S);
    return server->process.status == 0 || gw_fail(err, GW_RUN_FAILED, "SUMO failed as it closed");
}

static void explain_end(const gw_process *process, gw_error *err) {
    enum { MAX_WORDS_BYTES = 700 };
    gw_text output = {0};
    gw_process_add_output(process, &output);
    const char *all = gw_text_string(&output), *words = strstr(all, "Error");
    if (!words) words = output.length > MAX_WORDS_BYTES ? all + output.length - MAX_WORDS_BYTES : all;
    const char *colon = *words ? ": " : "";
    if (WIFSIGNALED(process->status)) {
        gw_error_set(err, GW_RUN_FAILED, "SUMO was ended by signal %d (%s)%s%s", WTERMSIG(process->status),
                     strsignal(WTERMSIG(process->status)), colon, words);
    } else {
        gw_error_set(err, GW_RUN_FAILED, "SUMO stopped with status %d%s%s", WEXITSTATUS(process->status),
                     colon, words);
    }
    gw_text_free(&output);
}

bool gw_sumo_give_up(gw_sumo_server *server, gw_error *err) {
    static const double DYING_S = 2;  // it closes the connection before it has said why
    gw_process *process = &server->process;
    if (process->janitor && err->status == GW_RUN_FAILED && gw_process_ends(process, DYING_S) &&
        process->status != 0)
        explain_end(process, err);
    gw_sumo_stop(server);
    return false;
}

void gw_sumo_stop(gw_sumo_server *server) {
    gw_process_close(&server->process);
    disconnect(server);
}
