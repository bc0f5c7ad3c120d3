// What every C test includes: cmocka, and helpers that fail the test rather than return errors.
#ifndef GW_TESTS_SUPPORT_H
#define GW_TESTS_SUPPORT_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/file.h"

// cmocka leaves a failed test by longjmp. The abort() is never reached, and tells static analysis so.
#define FAIL(...)                                                                                            \
    do {                                                                                                     \
        fail_msg(__VA_ARGS__);                                                                               \
        abort();                                                                                             \
    } while (0)

// `call` must return true or a pointer. `err` is the gw_error that it fills.
#define CHECK_OK(call, err)                                                                                  \
    do {                                                                                                     \
        if (!(call)) FAIL("%s", (err).message);                                                              \
    } while (0)

// `call` must return false or NULL, with `words` in its message.
#define CHECK_FAILS(call, err, words)                                                                        \
    do {                                                                                                     \
        if (call) FAIL("expected an error with \"%s\"", words);                                              \
        if (!strstr((err).message, words)) FAIL("\"%s\" lacks \"%s\"", (err).message, words);                \
    } while (0)

#define CHECK_CLOSE(actual, expected, tolerance)                                                             \
    do {                                                                                                     \
        double a_ = (actual), e_ = (expected), t_ = (tolerance);                                             \
        if (!(fabs(a_ - e_) <= t_)) FAIL("%s is %.9g, not within %g of %.9g", #actual, a_, t_, e_);          \
    } while (0)

// A path in this test program's own scratch folder, which is removed when the program ends.
gw_path scratch_path(const char *name);

// Writes `text` to scratch_path(name), making any folders on the way.
gw_path scratch_file(const char *name, const char *text);

// A path under tests/fixtures.
gw_path fixture_path(const char *name);

// A path under $GREENWISE_DATA, and in the folder of reference figures beside it. Both skip the test if
// the variable is unset.
gw_path data_path(const char *name);
gw_path reference_path(const char *name);

#endif
