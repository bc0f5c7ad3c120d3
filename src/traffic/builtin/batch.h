// A run of one group's movers on its way through a step. Each stage is a short pass over the batch, whose
// arithmetic takes several vehicles at a time. A batch reads the pool as it was before anyone moved, so
// batches may be driven in any order.
#ifndef GW_TRAFFIC_BUILTIN_BATCH_H
#define GW_TRAFFIC_BUILTIN_BATCH_H

#include "traffic/builtin/simulator.h"

#define GW_ALWAYS_INLINE __attribute__((always_inline)) static inline

// Before a loop in which no turn reads what another writes.
#ifdef __clang__
#define GW_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define GW_INDEPENDENT _Pragma("GCC ivdep")
#endif

enum { GW_BLOCK = 8 };  // vector arithmetic takes this many at a time, and runs on over unused places
enum { GW_MAX_ENCOUNTERS = 4 * GW_BATCH };

// A vehicle short of a conflict point, and the foe that it has there.
typedef struct gw_encounter {
    int mover;  // in the batch
    int point;  // in the network's conflicts
    double distance_m;
    double foe_distance_m;  // negative once past the point
    int foe_at;             // in the pool
    bool yields;            // false once any rule lets it go
} gw_encounter;

typedef struct gw_batch {
    _Alignas(GW_CACHE_LINE_BYTES) gw_motion ahead[GW_BATCH];  // on its own piece
    double gap_m[GW_BATCH], leader_mps[GW_BATCH];             // of its leader, on whichever piece
    double limit_mps[GW_BATCH];                               // by all but its leader
    double following_mps[GW_BATCH];

    // Only at junctions.
    gw_motion beyond[GW_BATCH];  // the last on its link's end lane
    double link_m[GW_BATCH], turning_mps[GW_BATCH];
    uint64_t signs[GW_BATCH];  // of what lies ahead, as look_ahead.c defines them
    double braking_m[GW_BATCH];
    double along_link_m[GW_BATCH];   // negative before the line
    double stop_within_m[GW_BATCH];  // or INFINITY
    uint64_t rivals[GW_BATCH];       // links that conflict with its own and may have a foe, a word at a time
    int links[GW_BATCH];

    // Only with several types of vehicle.
    const gw_driver *drivers[GW_BATCH], *leaders[GW_BATCH];

    int first_slot, count;
    gw_movers movers;   // from first_slot on
    uint64_t crossers;  // on a link, or free to enter it

    gw_encounter encounters[GW_MAX_ENCOUNTERS];
    int chosen[GW_MAX_ENCOUNTERS];
} gw_batch;

static inline uint64_t gw_batch_members(const gw_batch *b) {
    return ~(uint64_t)0 >> (GW_BATCH - b->count);
}

// How far a pass runs. `only` is the one type of driver, or NULL if there are several.
static inline int gw_batch_extent(const gw_batch *b, const gw_driver *only) {
    return only ? (b->count + GW_BLOCK - 1) & -GW_BLOCK : b->count;
}

static inline const gw_vehicle *gw_batch_vehicle(const gw_simulator *t, const gw_batch *b, int i) {
    return &t->vehicles[b->movers.at[i]];
}

// One load and one store, which memcpy does not always become.
static inline void gw_copy_motion(void *to, const void *from) {
    typedef double pair __attribute__((vector_size(sizeof(gw_motion)), aligned(sizeof(double)), may_alias));
    *(pair *)to = *(const pair *)from;
}

// look_ahead.c. Fills the gaps, the leaders' speeds and the limits of a batch at junctions.
void gw_look_ahead(gw_simulator *t, gw_batch *b);

// foes.c. Sets the rivals in one word of each crosser's junction, and returns the crossers that have any.
// Only those whose junction has another word stay crossers.
uint64_t gw_find_rivals(const gw_simulator *t, gw_batch *b, int word);

// Turns as many rivals into encounters as there is room for, and returns how many those are. Each `yields` if
// it has a foe. `rivalled` is left with the movers that have more.
int gw_find_encounters(gw_simulator *t, gw_batch *b, int word, uint64_t *rivalled);

// right_of_way.c, and gaps.c for an `isolated` network. Each sets where the crossers that must wait stop.
void gw_give_way(gw_simulator *t, gw_batch *b);
void gw_wait_for_gaps(const gw_simulator *t, gw_batch *b);

// wishes.c. Replaces the following speeds of those with a wish.
void gw_grant_wishes(gw_simulator *t, gw_batch *b);

#endif
