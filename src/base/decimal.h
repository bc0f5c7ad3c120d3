// Numbers with a fixed count of places, written where printf would take most of the time.
#ifndef GW_BASE_DECIMAL_H
#define GW_BASE_DECIMAL_H

#include <stdint.h>

enum { GW_DECIMAL_BYTES = 24 };

// Writes units / 10^places, with up to 18 places and no NUL, and returns the end.
static inline char *gw_write_decimal(char *at, int64_t units, int places) {
    uint64_t left = units < 0 ? -(uint64_t)units : (uint64_t)units, scale = 1;
    for (int i = 0; i < places; i++) scale *= 10;
    *at = '-';
    char *end = at + (units < 0) + 1 + (places > 0) + places;
    for (uint64_t whole = left / scale; whole >= 10; whole /= 10) end++;
    at = end;
    for (int i = 0; i < places; i++, left /= 10) *--at = (char)('0' + left % 10);
    if (places > 0) *--at = '.';
    do {
        *--at = (char)('0' + left % 10);
    } while ((left /= 10) > 0);
    return end;
}

#endif
