// For rounds whose cases do not depend on the model: each rank collects those of another round, for all.
#ifndef GW_TRAIN_LOOKAHEAD_H
#define GW_TRAIN_LOOKAHEAD_H

#include "base/ranks.h"

// An item is what one round needs. It starts zeroed, and is released even if filling it failed.
typedef struct gw_lookahead_def {
    gw_ranks *ranks;
    int round_count;
    size_t item_bytes;
    void *context;
    bool (*collect)(void *context, int round, void *item, gw_error *err);
    bool (*carry)(void *item, gw_parcel *parcel, gw_error *err);
    void (*release)(void *item);
} gw_lookahead_def;

// A zeroed struct is empty.
typedef struct gw_lookahead {
    gw_lookahead_def def;
    char *items;  // [count] for the rounds from `first`
    int first, count;
} gw_lookahead;

// Rounds are asked for in order. The item lasts until the next call.
void *gw_lookahead_get(gw_lookahead *ahead, const gw_lookahead_def *def, int round, gw_error *err);
void gw_lookahead_free(gw_lookahead *ahead);

#endif
