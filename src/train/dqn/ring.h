// The arithmetic of a circular replay memory. Its owner keeps the items, in arrays of `capacity` slots.
#ifndef GW_TRAIN_DQN_RING_H
#define GW_TRAIN_DQN_RING_H

#include "base/random.h"

typedef struct gw_ring {
    int capacity;
    int64_t added;  // item n lies in slot n % capacity, until it is overwritten
} gw_ring;

static inline int gw_ring_count(const gw_ring *ring) {
    return ring->added < ring->capacity ? (int)ring->added : ring->capacity;
}

static inline int gw_ring_slot(const gw_ring *ring, int64_t item) {
    return (int)(item % ring->capacity);
}

// The slot for a new item. Once the ring is full, that is the oldest item's.
static inline int gw_ring_push(gw_ring *ring) {
    return gw_ring_slot(ring, ring->added++);
}

// The slot of an item at random. The ring is not empty.
static inline int gw_ring_draw(const gw_ring *ring, gw_random *random) {
    return gw_random_below(random, gw_ring_count(ring));
}

#endif
