// Numbers with a fixed count of places, written where printf would take most of the time.
#ifndef GW_BASE_DECIMAL_H
#define GW_BASE_DECIMAL_H

#include <stdint.h>
#include <string.h>

enum { GW_DECIMAL_BYTES = 32 };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's lowest byte is written first");

// The eight digits of a number under 1e8, one to a byte. Each round halves the groups, all at once.
static inline uint64_t gw_eight_digits(uint64_t number) {
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f, twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0xf000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

static inline char *gw_write_last_digits(char *at, uint64_t digits, int count) {
    uint64_t text = (digits | 0x3030303030303030) >> 8 * (8 - count);
    memcpy(at, &text, sizeof text);
    return at + count;
}

// Writes units / 10^places, with up to 8 places and no NUL, and returns the end. It may spoil 7 bytes more.
static inline char *gw_write_decimal(char *at, int64_t units, int places) {
    uint64_t size = units < 0 ? -(uint64_t)units : (uint64_t)units, scale = 1, lower[2];
    for (int i = 0; i < places; i++) scale *= 10;
    *at = '-';
    at += units < 0;
    uint64_t whole = size / scale;
    int lower_count = 0;
    for (; whole >= 100000000; whole /= 100000000) lower[lower_count++] = whole % 100000000;
    uint64_t digits = gw_eight_digits(whole);
    at = gw_write_last_digits(at, digits, 8 - __builtin_ctzll(digits | (uint64_t)1 << 56) / 8);
    while (lower_count > 0) at = gw_write_last_digits(at, gw_eight_digits(lower[--lower_count]), 8);
    if (places == 0) return at;
    *at = '.';
    return gw_write_last_digits(at + 1, gw_eight_digits(size % scale), places);
}

#endif
