#include "api/relay.h"

#include <stdio.h>

#include "base/clock.h"

static const double INTERVAL_S = 0.05;

static void deliver(gw_relay *relay) {
    pthread_mutex_lock(&relay->lock);
    gw_kept_update kept = relay->latest;
    pthread_mutex_unlock(&relay->lock);
    gw_progress_update update = {kept.stage, kept.done, kept.total, *kept.detail ? kept.detail : NULL};
    if (!relay->watcher(relay->context, &update)) relay->cancelled = true;
    relay->due_s = gw_clock_s() + INTERVAL_S;
}

static bool is_wanted(void *context) {
    gw_relay *relay = context;
    if (!relay->cancelled && pthread_equal(pthread_self(), relay->caller) && gw_clock_s() >= relay->due_s)
        deliver(relay);
    return !relay->cancelled;
}

static void keep(void *context, const gw_progress_update *update) {
    gw_relay *relay = context;
    gw_kept_update kept = {.done = update->done, .total = update->total};
    (void)snprintf(kept.stage, sizeof kept.stage, "%s", update->stage);
    if (update->detail) (void)snprintf(kept.detail, sizeof kept.detail, "%s", update->detail);
    pthread_mutex_lock(&relay->lock);
    relay->latest = kept;
    pthread_mutex_unlock(&relay->lock);
    (void)is_wanted(relay);
}

gw_progress gw_relay_start(gw_relay *relay, gw_watcher *watcher, void *context) {
    *relay = (gw_relay){
        .watcher = watcher, .context = context, .caller = pthread_self(), .lock = PTHREAD_MUTEX_INITIALIZER};
    return watcher ? (gw_progress){keep, relay, is_wanted} : (gw_progress){0};
}

void gw_relay_finish(gw_relay *relay, bool done) {
    if (done && relay->watcher && !relay->cancelled) deliver(relay);
    pthread_mutex_destroy(&relay->lock);
}
