// The figures of a run, for tests that expect no error.
#ifndef GW_TESTS_FIGURES_H
#define GW_TESTS_FIGURES_H

#include "episode/episode.h"
#include "support/support.h"

static inline gw_trip_totals totals_of(gw_traffic *traffic) {
    gw_error err;
    gw_trip_totals totals;
    CHECK_OK(gw_traffic_totals(traffic, &totals, &err), err);
    return totals;
}

static inline gw_metrics metrics_of(gw_episode *episode) {
    gw_error err;
    gw_metrics metrics;
    CHECK_OK(gw_episode_metrics(episode, &metrics, &err), err);
    return metrics;
}

#endif
