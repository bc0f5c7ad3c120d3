#include "base/module.h"

#include <dlfcn.h>
#include <string.h>

#include "base/process.h"

static bool load(const void **entry, const gw_module_def *def, gw_error *err) {
    gw_path folder, file;
    if (!gw_own_folder(&folder, err) || !gw_path_join(&file, folder.text, def->file, err)) return false;
    if (!gw_is_file(file.text)) {
        return gw_fail(err, GW_UNSUPPORTED,
                       "%s is missing. It is built with the program %s. If pip installed greenwise, run "
                       "`make install` in its source",
                       file.text, def->built_when);
    }
    void *module = dlopen(file.text, RTLD_LAZY | RTLD_LOCAL);
    *entry = module ? dlsym(module, def->symbol) : NULL;
    if (!*entry) return gw_fail(err, GW_UNSUPPORTED, "%s", dlerror());
    return strcmp(*(const char *const *)*entry, GW_VERSION) == 0 ||
           gw_fail(err, GW_UNSUPPORTED, "%s is from another version of greenwise; build it again", file.text);
}

const void *gw_module_load(const gw_module_def *def, gw_error *err) {
    const void *entry = NULL;
    return load(&entry, def, err) ? entry : NULL;
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

// The leaks of the modules' libraries: ONNX Runtime's 32 bytes, as it reads the processor's features, and
// Open MPI's. A program can have only one such list.
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) {
    return "leak:cpuinfo_x86_linux_init\n"
           "leak:libmpi.so\nleak:libopen-pal\nleak:libopen-rte\nleak:libpmix\nleak:/mca_\nleak:libevent\n";
}

__attribute__((visibility("default"))) const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}
#endif
