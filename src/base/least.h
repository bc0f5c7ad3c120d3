// The smaller of two counts.
#ifndef GW_BASE_LEAST_H
#define GW_BASE_LEAST_H

static inline int gw_least(int a, int b) {
    return a < b ? a : b;
}

#endif
