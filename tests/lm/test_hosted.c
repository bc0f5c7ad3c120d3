// What is settled before a hosted model is asked anything. No test here sends a request; those that do are
// in cli/test_hosted_ranker.py.
#include "lm/hosted.h"
#include "support/support.h"

static bool opens(const char *url, bool allow_plain_http, gw_error *err) {
    gw_hosted_def def = gw_default_hosted_def();
    def.allow_plain_http = allow_plain_http;
    gw_hosted *hosted = gw_hosted_open(url, &def, err);
    bool opened = hosted != NULL;
    gw_hosted_close(hosted);
    return opened;
}

static void secrets_leave_the_machine_only_encrypted(void **state) {
    (void)state;
    gw_error err;
    assert_int_equal(unsetenv(GW_HOSTED_KEY_VARIABLE), 0);
    CHECK_OK(opens("http://models.invalid", false, &err), err);
    CHECK_FAILS(opens("http://me:hunter2@models.invalid", false, &err), err, "unencrypted");
    assert_null(strstr(err.message, "hunter2"));

    assert_int_equal(setenv(GW_HOSTED_KEY_VARIABLE, "made-up", 1), 0);
    CHECK_FAILS(opens("http://models.invalid", false, &err), err, "unencrypted");
    CHECK_FAILS(opens("http://127.0.0.1.invalid", false, &err), err, "unencrypted");
    CHECK_FAILS(opens("https://me:hunter2@models.invalid", false, &err), err, "keep one");
    CHECK_OK(opens("http://models.invalid", true, &err), err);
    CHECK_OK(opens("https://models.invalid", false, &err), err);
    CHECK_OK(opens("http://localhost:8000", false, &err), err);
    CHECK_OK(opens("http://[::1]:8000", false, &err), err);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(secrets_leave_the_machine_only_encrypted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
