// Filling a gw_error.
#ifndef GW_BASE_ERROR_H
#define GW_BASE_ERROR_H

#include <greenwise/error.h>

#define GW_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

void gw_error_set(gw_error *err, gw_status status, const char *format, ...) GW_PRINTF(3);

// Puts "<text>: " before the message, so that a caller can add the place it knows.
void gw_error_prefix(gw_error *err, const char *format, ...) GW_PRINTF(2);

static inline bool gw_false(void) {
    return false;
}

// Both are false, for `return gw_fail(err, ...)`. They are macros so that static analysis sees that.
#define gw_fail(...) (gw_error_set(__VA_ARGS__), gw_false())
#define gw_fail_within(...) (gw_error_prefix(__VA_ARGS__), gw_false())

#endif
