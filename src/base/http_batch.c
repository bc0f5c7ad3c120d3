#include "base/http_batch.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/http_curl.h"
#include "base/memory.h"

// One request in flight, or between its attempts.
typedef struct slot {
    const gw_http_poster_def *def;
    gw_curl curl;
    gw_http_post *post;  // NULL if the slot is free
    bool in_flight, too_long;
    double due_s;  // of its next attempt
} slot;

struct gw_http_poster {
    gw_http_poster_def def;
    const gw_libcurl *library;
    CURLM *multi;
    struct curl_slist *headers;
    double paused_until_s;  // by the server
    slot slots[];           // [def.concurrency]
};

typedef struct batch {
    gw_http_poster *poster;
    gw_http_post *posts;
    int count, started, ended;
    double deadline_s;
} batch;

// Returning less than `size` ends the transfer.
static size_t keep_reply(char *bytes, size_t one, size_t size, void *context) {
    slot *own = context;
    own->too_long = one * size > own->def->max_reply_bytes - own->post->reply.length;
    if (own->too_long) return 0;
    gw_text_add_bytes(&own->post->reply, bytes, size);
    return size;
}

static bool open_slot(slot *own, const gw_http_poster *poster) {
    const gw_http_poster_def *def = own->def = &poster->def;
    gw_curl curl = own->curl = (gw_curl){poster->library, poster->library->easy_init()};
    return curl.handle && gw_curl_set_up(curl, &def->http, def->url) &&
           (def->http.bearer_token || gw_curl_set_long(curl, CURLOPT_HTTPAUTH, (long)CURLAUTH_BASIC)) &&
           gw_curl_set_string(curl, CURLOPT_NOPROXY, def->no_proxy ? "*" : NULL) &&
           gw_curl_set_pointer(curl, CURLOPT_HTTPHEADER, poster->headers) &&
           gw_curl_set_callback(curl, CURLOPT_WRITEFUNCTION, keep_reply, CURLOPT_WRITEDATA, own);
}

static bool fail_in_curl(gw_error *err) {
    return gw_fail(err, GW_IO_FAILED, "libcurl cannot set up the request");
}

gw_http_poster *gw_http_poster_create(const gw_http_poster_def *def, gw_error *err) {
    const gw_libcurl *library = gw_curl_check_token(&def->http, err) ? gw_libcurl_load(err) : NULL;
    if (!library) return NULL;
    gw_http_poster *poster = gw_alloc(1, sizeof *poster + (size_t)def->concurrency * sizeof(slot), err);
    if (!poster) return NULL;
    poster->def = *def;
    poster->library = library;
    poster->multi = poster->library->multi_init();
    poster->headers = poster->library->slist_append(NULL, "Content-Type: application/json");
    bool ok = poster->multi && poster->headers;
    for (int i = 0; ok && i < def->concurrency; i++) ok = open_slot(&poster->slots[i], poster);
    if (ok || fail_in_curl(err)) return poster;
    gw_http_poster_destroy(poster);
    return NULL;
}

void gw_http_poster_destroy(gw_http_poster *poster) {
    if (!poster) return;
    for (int i = 0; i < poster->def.concurrency; i++)
        poster->library->easy_cleanup(poster->slots[i].curl.handle);
    poster->library->multi_cleanup(poster->multi);
    poster->library->slist_free_all(poster->headers);
    free(poster);
}

static void land(gw_http_poster *poster, slot *own) {
    if (own->in_flight) poster->library->multi_remove_handle(poster->multi, own->curl.handle);
    own->in_flight = false;
}

static void end_post(batch *all, slot *own) {
    land(all->poster, own);
    own->post = NULL;
    all->ended++;
}

static bool send_post(gw_http_poster *poster, slot *own) {
    gw_http_post *post = own->post;
    gw_text_clear(&post->reply);
    post->attempts++;
    post->status = 0;
    post->failure = "no answer came in time";
    post->miss = GW_HTTP_LATE;
    own->too_long = false;
    own->in_flight = gw_curl_set_pointer(own->curl, CURLOPT_POSTFIELDS, post->body) &&
                     poster->library->multi_add_handle(poster->multi, own->curl.handle) == CURLM_OK;
    return own->in_flight;
}

// Gives an idle slot work, and sends what is due. Lowers *wake_s to when it next needs looking at.
static bool tend(batch *all, slot *own, double *wake_s) {
    while (!own->in_flight && (own->post || all->started < all->count)) {
        if (!own->post) {
            own->post = &all->posts[all->started++];
            own->due_s = 0;
        }
        double due_s = fmax(own->due_s, all->poster->paused_until_s);
        if (due_s < all->deadline_s) {
            if (due_s <= gw_clock_s()) return send_post(all->poster, own);
            *wake_s = fmin(*wake_s, due_s);
            break;
        }
        if (own->post->attempts == 0) {
            own->post->failure = "the server asked for a pause";
            own->post->miss = GW_HTTP_PAUSED;
        }
        end_post(all, own);
    }
    return true;
}

static gw_http_miss miss_of(const slot *own, CURLcode code) {
    long sent_bytes = 0;
    own->curl.library->easy_getinfo(own->curl.handle, CURLINFO_REQUEST_SIZE, &sent_bytes);
    return sent_bytes == 0 || code == CURLE_UNSUPPORTED_PROTOCOL ? GW_HTTP_UNREACHABLE : GW_HTTP_BROKEN;
}

static void take_result(batch *all, slot *own, CURLcode code) {
    gw_http_poster *poster = all->poster;
    gw_http_post *post = own->post;
    post->status = code == CURLE_OK ? gw_curl_status(own->curl) : 0;
    post->failure = own->too_long ? "the reply was too long" : poster->library->easy_strerror(code);
    post->miss = miss_of(own, code);
    poster->library->easy_getinfo(own->curl.handle, CURLINFO_TOTAL_TIME, &post->latency_s);
    bool may_pass = gw_curl_may_pass(code, post->status);
    curl_off_t pause_s = 0;
    if (may_pass) poster->library->easy_getinfo(own->curl.handle, CURLINFO_RETRY_AFTER, &pause_s);
    poster->paused_until_s = fmax(poster->paused_until_s, gw_clock_s() + (double)pause_s);
    own->due_s = gw_clock_s() + gw_curl_backoff_s(&poster->def.http, post->attempts);
    land(poster, own);
    if (!may_pass || post->attempts >= poster->def.http.max_attempts) end_post(all, own);
}

static bool advance(batch *all) {
    gw_http_poster *poster = all->poster;
    double wake_s = all->deadline_s;
    for (int i = 0; i < poster->def.concurrency; i++) {
        if (!tend(all, &poster->slots[i], &wake_s)) return false;
    }
    if (all->ended == all->count) return true;
    int wait_ms = (int)ceil(1000 * fmax(wake_s - gw_clock_s(), 0)), left;
    if (poster->library->multi_poll(poster->multi, NULL, 0, wait_ms, NULL) != CURLM_OK ||
        poster->library->multi_perform(poster->multi, &left) != CURLM_OK) {
        return false;
    }
    for (const CURLMsg *done; (done = poster->library->multi_info_read(poster->multi, &left));) {
        slot *own = poster->slots;
        while (own->curl.handle != done->easy_handle) own++;
        if (own->post) take_result(all, own, done->data.result);
    }
    return true;
}

bool gw_http_post_all(gw_http_poster *poster, gw_http_post *posts, int count, double timeout_s,
                      gw_error *err) {
    batch all = {poster, posts, count, .deadline_s = gw_clock_s() + timeout_s};
    for (int i = 0; i < count; i++) posts[i].failure = "its turn did not come in time";
    bool ok = true;
    while (ok && all.ended < count && gw_clock_s() < all.deadline_s) ok = advance(&all) || fail_in_curl(err);
    for (int i = 0; i < poster->def.concurrency; i++) end_post(&all, &poster->slots[i]);
    for (int i = 0; ok && i < count; i++) ok = gw_text_check(&posts[i].reply, err);
    return ok;
}
