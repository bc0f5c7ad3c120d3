#include "vision/media.h"

#include "base/module.h"

const gw_media *gw_media_load(gw_error *err) {
    const gw_media *media = gw_module_load(
        &(gw_module_def){"greenwise-video.so", "gw_media_module",
                         "wherever FFmpeg's libraries and ONNX Runtime are installed, which `make` sees to"},
        err);
    if (!media) gw_error_prefix(err, "video is unavailable");
    return media;
}
