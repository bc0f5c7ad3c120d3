// A set of one signal's lanes, movements or phases, by their index within that signal.
#ifndef GW_SIGNAL_SET_H
#define GW_SIGNAL_SET_H

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t gw_set;

enum { GW_SET_CAPACITY = 64 };

static inline gw_set gw_set_of(int member) {
    return (gw_set)1 << member;
}

// 0 to count - 1.
static inline gw_set gw_set_below(int count) {
    return (unsigned)count >= GW_SET_CAPACITY ? ~(gw_set)0 : gw_set_of(count) - 1;
}

static inline bool gw_set_has(gw_set set, int member) {
    return (set >> member) & 1;
}

static inline int gw_set_size(gw_set set) {
    return __builtin_popcountll(set);
}

// The least member that is at least `from`, or -1.
static inline int gw_set_next(gw_set set, int from) {
    set &= ~gw_set_below(from);
    return set ? __builtin_ctzll(set) : -1;
}

// Declares `int member` and visits the members in rising order.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GW_EACH(member, set)                                                                                 \
    for (int member = gw_set_next(set, 0); member >= 0; member = gw_set_next(set, member + 1))
// NOLINTEND(bugprone-macro-parentheses)

#endif
