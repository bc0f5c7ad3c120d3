#include "vision/media.h"

#include <dlfcn.h>
#include <string.h>

#include "base/process.h"

static bool load(const gw_media **media, gw_error *err) {
    gw_path folder, file;
    if (!gw_own_folder(&folder, err) || !gw_path_join(&file, folder.text, "greenwise-video.so", err))
        return false;
    if (!gw_is_file(file.text)) {
        return gw_fail(err, GW_UNSUPPORTED,
                       "video is unavailable: %s is missing. It is built with the program wherever FFmpeg's "
                       "libraries and ONNX Runtime are installed, which `make` sees to",
                       file.text);
    }
    void *module = dlopen(file.text, RTLD_LAZY | RTLD_LOCAL);
    *media = module ? dlsym(module, "gw_media_module") : NULL;
    if (!*media) return gw_fail(err, GW_UNSUPPORTED, "video is unavailable: %s", dlerror());
    return strcmp((*media)->version, GW_VERSION) == 0 ||
           gw_fail(err, GW_UNSUPPORTED, "%s is from another version of greenwise; build it again", file.text);
}

const gw_media *gw_media_load(gw_error *err) {
    const gw_media *media = NULL;
    return load(&media, err) ? media : NULL;
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

// ONNX Runtime loses 32 bytes, once, as it reads the processor's features.
const char *__lsan_default_suppressions(void) {
    return "leak:cpuinfo_x86_linux_init";
}

const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}
#endif
