#include "support/support.h"

#include <libgen.h>
#include <unistd.h>

#include "base/folder.h"

static gw_path scratch_folder;
static pid_t scratch_owner;

static gw_path join(const char *folder, const char *name) {
    gw_error err;
    gw_path path;
    CHECK_OK(gw_path_join(&path, folder, name, &err), err);
    return path;
}

static void remove_scratch(void) {
    gw_error err;
    if (getpid() == scratch_owner) (void)gw_folder_remove(scratch_folder.text, &err);
}

gw_path scratch_path(const char *name) {
    if (!scratch_owner) {
        const char *temporary = getenv("TMPDIR");
        scratch_folder = join(temporary ? temporary : "/tmp", "greenwise-test-XXXXXX");
        assert_non_null(mkdtemp(scratch_folder.text));
        scratch_owner = getpid();
        assert_int_equal(atexit(remove_scratch), 0);
    }
    return join(scratch_folder.text, name);
}

gw_path scratch_file(const char *name, const char *text) {
    gw_error err;
    gw_path path = scratch_path(name);
    gw_path parent = path;
    CHECK_OK(gw_folder_make(dirname(parent.text), &err), err);
    CHECK_OK(gw_file_write(path.text, text, strlen(text), &err), err);
    return path;
}

gw_path fixture_path(const char *name) {
    return join(GW_FIXTURES, name);
}

gw_path data_path(const char *name) {
    const char *folder = getenv("GREENWISE_DATA");
    if (!folder || !*folder) {
        skip();
        abort();
    }
    return join(folder, name);
}

gw_path reference_path(const char *name) {
    return join(data_path("../reference").text, name);
}
