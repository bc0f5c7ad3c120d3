// How a call reports failure: it returns false or NULL and fills a gw_error.
#ifndef GW_BASE_ERROR_H
#define GW_BASE_ERROR_H

#include <stdbool.h>

#define GW_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum gw_status {
    GW_OK,
    GW_BAD_INPUT,    // a file or value is missing, broken or inconsistent
    GW_BAD_USAGE,    // the request itself is wrong, such as an unknown name
    GW_UNSUPPORTED,  // valid, but not something greenwise does
    GW_NO_MEMORY,
    GW_IO_FAILED,
    GW_RUN_FAILED,  // the work started and could not go on, as when training diverges
} gw_status;

typedef struct gw_error {
    gw_status status;
    char message[1024];  // one line: the file, the place in it, and what to change
} gw_error;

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
