#include "vision/module/module.h"

#include <libavutil/log.h>
#include <stdio.h>
#include <string.h>

__attribute__((visibility("default"))) const gw_media gw_media_module = {
    .version = GW_VERSION,
    .video_open = gw_video_open,
    .video_read = gw_video_read,
    .video_close = gw_video_close,
    .film_open = gw_film_open,
    .film_add = gw_film_add,
    .film_finish = gw_film_finish,
    .film_close = gw_film_close,
    .model_open = gw_model_file_open,
    .model_metadata = gw_model_file_metadata,
    .model_run = gw_model_file_run,
    .model_close = gw_model_file_close,
};

// FFmpeg has one log for the whole process, and its callback takes no context. Like errno, this is read
// straight after the call that failed.
static _Thread_local char complaint[256];

static void keep_complaint(void *source, int level, const char *format, va_list args) {
    (void)source;
    if (level > AV_LOG_ERROR) return;
    (void)vsnprintf(complaint, sizeof complaint, format, args);
    complaint[strcspn(complaint, "\n")] = '\0';
}

void gw_ffmpeg_listen(void) {
    av_log_set_callback(keep_complaint);
    complaint[0] = '\0';
}

const char *gw_ffmpeg_complaint(void) {
    return complaint;
}
