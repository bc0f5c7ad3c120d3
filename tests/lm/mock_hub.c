#include "lm/mock_hub.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "support/support.h"

typedef struct exchange {
    mock_hub *hub;
    char request[8192], path[1024];
    gw_text reply;
} exchange;

// The status line and first headers; more may follow.
static void start_reply(exchange *x, int status, size_t body_bytes) {
    gw_text_addf(&x->reply, "HTTP/1.1 %d Mock\r\nConnection: close\r\nContent-Length: %zu\r\n", status,
                 body_bytes);
}

static void refuse(exchange *x, int status, const char *code) {
    start_reply(x, status, 0);
    gw_text_addf(&x->reply, "X-Error-Code: %s\r\n", code);
    if (strcmp(code, "EntryNotFound") == 0) gw_text_addf(&x->reply, "X-Repo-Commit: %s\r\n", x->hub->commit);
    gw_text_add(&x->reply, "\r\n");
}

static const mock_file *find_file(const mock_hub *hub, const char *name) {
    for (const mock_file *file = hub->files; file->name; file++)
        if (strcmp(file->name, name) == 0) return file;
    return NULL;
}

static void send_file(exchange *x, const mock_file *file, bool from_storage) {
    const char *range = x->hub->ignores_ranges ? NULL : strstr(x->request, "Range: bytes=");
    size_t size = strlen(file->body), start = range ? strtoul(strchr(range, '=') + 1, NULL, 10) : 0;
    start_reply(x, range ? 206 : 200, size - start);
    if (range) gw_text_addf(&x->reply, "Content-Range: bytes %zu-%zu/%zu\r\n", start, size - 1, size);
    gw_text_addf(&x->reply, "etag: W/\"%s\"\r\n\r\n", from_storage ? "not-the-blob" : file->etag);
    if (strncmp(x->request, "GET", 3) != 0) return;
    x->hub->downloads++;
    size_t sent = from_storage && x->hub->cuts-- > 0 ? (size - start) / 2 : size - start;
    if (from_storage) x->hub->storage_bytes += (int)sent;
    gw_text_add_bytes(&x->reply, file->body + start, sent);
}

static void redirect(exchange *x, const mock_file *file) {
    bool large = strstr(file->name, ".safetensors") && !strstr(file->name, ".json");
    start_reply(x, large ? 302 : 307, 0);
    gw_text_addf(&x->reply, "X-Repo-Commit: %s\r\n", x->hub->commit);
    if (large)
        gw_text_addf(&x->reply,
                     "X-Linked-Etag: \"%s\"\r\nX-Linked-Size: %zu\r\nLocation: http://127.0.0.1:%d",
                     file->etag, strlen(file->body), x->hub->ports[1]);
    else
        gw_text_add(&x->reply, "Location: /cached");
    gw_text_addf(&x->reply, "/%s\r\n\r\n", file->name);
}

// What follows `prefix` in `text`, or NULL.
static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static void answer_as_hub(exchange *x) {
    const char *token = x->hub->token, *cached = after(x->path, "/cached/");
    const char *revision = after(x->path, "/acme/tiny/resolve/");
    if (!revision && !cached)
        refuse(x, 401, "RepoNotFound");
    else if (token && !strstr(x->request, token))
        refuse(x, 401, "GatedRepo");
    else if (cached)
        send_file(x, find_file(x->hub, cached), false);
    else if (!after(revision, "main/") && !after(revision, "refs%2Fpr%2F1/") &&
             !after(revision, x->hub->commit))
        refuse(x, 404, "RevisionNotFound");
    else if (!find_file(x->hub, strchr(revision, '/') + 1))
        refuse(x, 404, "EntryNotFound");
    else
        redirect(x, find_file(x->hub, strchr(revision, '/') + 1));
}

static bool read_request(exchange *x, int client) {
    for (size_t size = 0; !strstr(x->request, "\r\n\r\n");) {
        ssize_t got = read(client, x->request + size, sizeof x->request - 1 - size);
        if (got <= 0) return false;
        size += (size_t)got;
    }
    return sscanf(x->request, "%*s %1023s", x->path) == 1;
}

static void answer(mock_hub *hub, int client, bool as_storage) {
    exchange x = {.hub = hub};
    if (!read_request(&x, client)) return;
    hub->requests++;
    if (hub->refusals-- > 0) {
        if (hub->refusal_status) refuse(&x, hub->refusal_status, "None");
    } else if (as_storage) {
        hub->tokens_at_storage += strcasestr(x.request, "Authorization") != NULL;
        send_file(&x, find_file(hub, x.path + 1), true);
    } else {
        answer_as_hub(&x);
    }
    if (x.reply.length > 0)
        send(client, x.reply.bytes, x.reply.length, MSG_NOSIGNAL);
    else
        poll(&(struct pollfd){client, POLLIN, 0}, 1, -1);  // until the client gives up
    gw_text_free(&x.reply);
}

static void *serve(void *context) {
    mock_hub *hub = context;
    while (!hub->stopping) {
        struct pollfd waiting[2] = {{hub->sockets[0], POLLIN, 0}, {hub->sockets[1], POLLIN, 0}};
        poll(waiting, 2, 10);
        for (int i = 0; i < 2; i++) {
            int client = waiting[i].revents ? accept(hub->sockets[i], NULL, NULL) : -1;
            if (client < 0) continue;
            answer(hub, client, i == 1);
            close(client);
        }
    }
    return NULL;
}

void mock_hub_start(mock_hub *hub) {
    for (int i = 0; i < 2; i++) {
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
        socklen_t size = sizeof address;
        hub->sockets[i] = socket(AF_INET, SOCK_STREAM, 0);
        if (hub->sockets[i] < 0 || bind(hub->sockets[i], (struct sockaddr *)&address, size) != 0 ||
            listen(hub->sockets[i], 8) != 0 ||
            getsockname(hub->sockets[i], (struct sockaddr *)&address, &size) != 0)
            FAIL("cannot listen on the loopback interface");
        hub->ports[i] = ntohs(address.sin_port);
    }
    (void)snprintf(hub->url, sizeof hub->url, "http://127.0.0.1:%d/", hub->ports[0]);
    assert_int_equal(pthread_create(&hub->thread, NULL, serve, hub), 0);
}

void mock_hub_stop(mock_hub *hub) {
    if (atomic_exchange(&hub->stopping, true)) return;
    pthread_join(hub->thread, NULL);
    for (int i = 0; i < 2; i++) close(hub->sockets[i]);
}
