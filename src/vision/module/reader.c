// Decodes a file or stream, and picks frames by their timestamps.
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/parseutils.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/least.h"
#include "base/memory.h"
#include "vision/module/module.h"

enum { MAX_DECODER_THREADS = 8 };

static const double ROUNDING_S = 0.002;  // some containers keep whole milliseconds
static const double MAX_STEP_S = 10;     // a longer one, in a format that may restart its clock, is a restart
static const double MAX_SHORTFALL_S = 1;  // of the stated length
static const char NETWORK_PROTOCOLS[] = "http,https,httpproxy,tcp,tls,udp,rtp,srtp,srt,rtmp,rtmps,crypto";

struct gw_video {
    gw_video_def def;
    AVFormatContext *format;
    AVStream *stream;
    AVCodecContext *decoder;
    AVPacket *packet;
    AVFrame *frame;
    gw_converter converter;

    double deadline_s;
    bool timed_out;

    bool started;     // a frame has been decoded
    double origin_s;  // the timestamp of time 0
    double latest_s;  // the time of the frame last decoded
    double period_s;  // of a frame that states none
    double packets_end_s;
    double next_slot;
    gw_error fault;  // met by the demuxer, and reported once the frames before it are out
};

static bool is_stopped(const gw_video *video) {
    return video->def.stop && *video->def.stop;
}

static int should_give_up(void *context) {
    gw_video *video = context;
    if (video->def.is_url && gw_clock_s() > video->deadline_s) video->timed_out = true;
    return video->timed_out || is_stopped(video);
}

static void before_waiting(gw_video *video) {
    gw_ffmpeg_listen();
    video->deadline_s = gw_clock_s() + video->def.timeout_s;
}

// FFmpeg's log quotes URLs whole, so it is passed on only for files.
static bool explain(const gw_video *video, int status, gw_error *err) {
    if (video->timed_out) return gw_fail(err, GW_IO_FAILED, "nothing arrived for %g s", video->def.timeout_s);
    const char *complaint = video->def.is_url ? "" : gw_ffmpeg_complaint();
    return gw_fail(err, GW_BAD_INPUT, "%s", *complaint ? complaint : av_err2str(status));
}

// ---- Opening ----

static bool is_picture(const AVFormatContext *format) {
    const char *name = format->iformat->name;
    return (strcmp(name, "image2") == 0 || strstr(name, "_pipe")) && !av_match_ext(format->url, "mjpeg,mjpg");
}

static bool open_source(gw_video *video, gw_error *err) {
    const gw_video_def *def = &video->def;
    gw_path url;
    if (!gw_path_format(&url, err, "%s%s", def->is_url ? "" : "file:", def->source))
        return gw_fail(err, GW_BAD_INPUT, "the name is too long");
    video->format = avformat_alloc_context();
    AVDictionary *options = NULL;
    int status = video->format
                     ? av_dict_parse_string(&options, "pattern_type=none:tls_verify=1:rtsp_flags=prefer_tcp",
                                            "=", ":", 0)
                     : AVERROR(ENOMEM);
    if (status >= 0)
        status = av_dict_set(&options, "protocol_whitelist", def->is_url ? NETWORK_PROTOCOLS : "file", 0);
    if (status >= 0) {
        video->format->interrupt_callback = (AVIOInterruptCB){should_give_up, video};
        before_waiting(video);
        status = avformat_open_input(&video->format, url.text, NULL, &options);
    }
    av_dict_free(&options);
    if (status >= 0 && !is_picture(video->format)) {
        before_waiting(video);
        status = avformat_find_stream_info(video->format, NULL);
    }
    return status >= 0 || explain(video, status, err);
}

static bool open_decoder(gw_video *video, bool is_still, gw_error *err) {
    const AVCodec *codec = NULL;
    int index = av_find_best_stream(video->format, AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0);
    if (index == AVERROR_STREAM_NOT_FOUND) return gw_fail(err, GW_BAD_INPUT, "it holds no video");
    if (index < 0) return explain(video, index, err);
    if (strcmp(video->format->iformat->name, "tty") == 0) return gw_fail(err, GW_BAD_INPUT, "it is text");
    for (unsigned i = 0; i < video->format->nb_streams; i++) {
        if ((int)i != index) video->format->streams[i]->discard = AVDISCARD_ALL;
    }
    video->stream = video->format->streams[index];
    video->decoder = avcodec_alloc_context3(codec);
    video->packet = av_packet_alloc();
    video->frame = av_frame_alloc();
    if (!video->decoder || !video->packet || !video->frame) return explain(video, AVERROR(ENOMEM), err);
    int status = avcodec_parameters_to_context(video->decoder, video->stream->codecpar);
    video->decoder->max_pixels = (int64_t)GW_MAX_FRAME_SIDE * GW_MAX_FRAME_SIDE;
    video->decoder->pkt_timebase = video->stream->time_base;
    video->decoder->thread_count = is_still ? 1 : gw_least(video->def.threads, MAX_DECODER_THREADS);
    if (is_still) video->decoder->err_recognition |= AV_EF_EXPLODE;
    if (status >= 0) status = avcodec_open2(video->decoder, codec, NULL);
    return status >= 0 || explain(video, status, err);
}

// The container's own length may be that of a longer sound track, so it serves only if there is none.
static double stated_length_s(const gw_video *video) {
    const AVFormatContext *format = video->format;
    const AVStream *stream = video->stream;
    if (format->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE) return 0;
    double tick_s = av_q2d(stream->time_base);
    if (strcmp(format->iformat->name, "avi") == 0) return (double)stream->nb_frames * tick_s;
    if (stream->duration > 0) return (double)stream->duration * tick_s;
    const AVDictionaryEntry *tag = av_dict_get(stream->metadata, "DURATION", NULL, 0);
    int64_t end_us = format->nb_streams == 1 ? format->duration : 0;
    if (tag && av_parse_time(&end_us, tag->value, 1) < 0) return 0;
    return fmax(0, 1e-6 * (double)end_us - fmax(0, (double)stream->start_time * tick_s));
}

gw_video *gw_video_open(const gw_video_def *def, gw_video_state *state, gw_error *err) {
    gw_video *video = gw_alloc(1, sizeof *video, err);
    if (!video) return NULL;
    video->def = *def;
    if (!open_source(video, err) || !open_decoder(video, is_picture(video->format), err)) {
        gw_error_prefix(err, "%s: cannot be read as a video or picture", def->name);
        gw_video_close(video);
        return NULL;
    }
    *state = (gw_video_state){.is_still = is_picture(video->format)};
    if (!state->is_still) state->length_s = stated_length_s(video);
    state->is_live = def->is_url && !state->is_still && state->length_s == 0;
    AVRational rate = av_guess_frame_rate(video->format, video->stream, NULL);
    video->period_s = rate.num > 0 && rate.den > 0 ? 1 / av_q2d(rate) : 1 / 25.0;
    video->packets_end_s = -INFINITY;
    return video;
}

void gw_video_close(gw_video *video) {
    if (!video) return;
    gw_converter_free(&video->converter);
    av_frame_free(&video->frame);
    av_packet_free(&video->packet);
    avcodec_free_context(&video->decoder);
    avformat_close_input(&video->format);
    free(video);
}

// ---- Reading ----

// Its clock may jump, and its length is only a guess.
static bool may_restart(const gw_video *video) {
    return video->format->iformat->flags & AVFMT_TS_DISCONT;
}

static double seconds(const gw_video *video, int64_t ticks) {
    return (double)ticks * av_q2d(video->stream->time_base);
}

static double period_s(const gw_video *video, int64_t ticks) {
    return ticks > 0 ? seconds(video, ticks) : video->period_s;
}

static double slot_of(const gw_video *video, double time_s) {
    return floor((time_s + ROUNDING_S) * video->def.rate_hz);
}

// False if reading must stop here. A recording of a stream may begin with pieces of frames, which is no
// damage.
static bool pass_damage(gw_video *video, gw_video_state *state, int status, gw_error *err) {
    if (!video->started && !state->is_still && may_restart(video)) return true;
    if (!state->is_still && (state->is_live || video->def.skip_damage)) {
        state->damaged++;
        return true;
    }
    if (state->is_still) return explain(video, status, err) || gw_fail_within(err, "the picture is damaged");
    // The decoder's own words are left out, since they vary with its threads.
    return gw_fail(err, GW_BAD_INPUT,
                   "the video is damaged at %.1f s; the setting count.skip_damage reads on past that",
                   state->end_s);
}

// A frame that is not wanted, and that no other is built from, need not be decoded.
static void plan_decoding(gw_video *video, const AVPacket *packet) {
    video->decoder->skip_frame = AVDISCARD_DEFAULT;
    if (packet->pts == AV_NOPTS_VALUE) {
        video->packets_end_s = fmax(video->packets_end_s, seconds(video, packet->dts) + video->period_s);
        return;
    }
    double stamp_s = seconds(video, packet->pts), length_s = period_s(video, packet->duration);
    video->packets_end_s = fmax(video->packets_end_s, stamp_s + length_s);
    if (video->stream->start_time == AV_NOPTS_VALUE) return;
    double time_s = stamp_s - seconds(video, video->stream->start_time);
    if (time_s > 0 && slot_of(video, time_s) == slot_of(video, time_s - length_s))
        video->decoder->skip_frame = AVDISCARD_NONREF;
}

// Gives the decoder the next packet, or tells it that there are no more. Returns FFmpeg's status.
static int feed(gw_video *video, const gw_video_state *state) {
    AVPacket *packet = video->packet;
    before_waiting(video);
    int status;
    do {
        av_packet_unref(packet);
        status = should_give_up(video) ? AVERROR_EXIT : av_read_frame(video->format, packet);
    } while (status == AVERROR(EAGAIN) || (status >= 0 && packet->stream_index != video->stream->index));
    bool is_cut =
        status >= 0 && packet->flags & AV_PKT_FLAG_CORRUPT && !state->is_live && !video->def.skip_damage;
    if (status >= 0 && !is_cut) {
        plan_decoding(video, packet);
        return avcodec_send_packet(video->decoder, packet);
    }
    if (status == AVERROR_EOF && video->format->pb && video->format->pb->error < 0)
        status = video->format->pb->error;
    // FFmpeg calls it an error when a server ends a stream of no stated length.
    if (status == AVERROR(EIO) && state->is_live) status = AVERROR_EOF;
    if (!is_stopped(video) && (status != AVERROR_EOF || video->timed_out))
        explain(video, is_cut ? AVERROR_INVALIDDATA : status, &video->fault);
    return avcodec_send_packet(video->decoder, NULL);
}

static gw_video_result finish(gw_video *video, gw_video_state *state, gw_error *err) {
    if (is_stopped(video)) return GW_VIDEO_END;
    // The last frames may have been left undecoded.
    double unseen_s = video->packets_end_s - video->origin_s - state->end_s;
    if (video->started && unseen_s > 0 && unseen_s < MAX_STEP_S) state->end_s += unseen_s;
    const char *reason = video->fault.status == GW_OK ? "the file ends there" : video->fault.message;
    if (!video->started) {
        gw_error_set(err, GW_BAD_INPUT, "no frame could be read%s%s", video->fault.status ? ": " : "",
                     video->fault.message);
    } else if (!may_restart(video) &&
               state->end_s < state->length_s - MAX_SHORTFALL_S - 2 * video->period_s) {
        gw_error_set(err, GW_BAD_INPUT, "the video is cut short or damaged at %.1f s of %.1f s: %s",
                     state->end_s, state->length_s, reason);
    } else if (video->fault.status != GW_OK) {
        gw_error_set(err, video->fault.status, "the video breaks off at %.1f s: %s", state->end_s, reason);
    } else {
        return GW_VIDEO_END;
    }
    return GW_VIDEO_FAILED;
}

// Time starts at 0 and never goes back.
static void advance_clock(gw_video *video, gw_video_state *state) {
    int64_t stamp = video->frame->best_effort_timestamp;
    double time_s = stamp == AV_NOPTS_VALUE ? state->end_s : seconds(video, stamp) - video->origin_s;
    double step_s = time_s - video->latest_s;
    bool restarted = step_s < -1 || (may_restart(video) && step_s > MAX_STEP_S);
    if (!video->started || restarted) {
        video->origin_s += time_s - state->end_s;
        time_s = state->end_s;
    }
    video->started = true;
    video->latest_s = fmax(video->latest_s, time_s);
    if (!state->is_still) state->end_s = video->latest_s + period_s(video, video->frame->duration);
}

static gw_video_result read_frame(gw_video *video, gw_image *image, gw_video_state *state, gw_error *err) {
    if (state->is_still && video->started) return GW_VIDEO_END;
    AVFrame *frame = video->frame;
    gw_ffmpeg_listen();
    for (;;) {
        int status = avcodec_receive_frame(video->decoder, frame);
        bool has_frame = status >= 0;
        if (status == AVERROR(EAGAIN)) status = feed(video, state);
        if (status == AVERROR_EOF || is_stopped(video)) return finish(video, state, err);
        if (has_frame && (frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT))
            status = AVERROR_INVALIDDATA;
        if (status < 0 && !pass_damage(video, state, status, err)) return GW_VIDEO_FAILED;
        if (status < 0 || !has_frame) continue;
        advance_clock(video, state);
        if (slot_of(video, video->latest_s) < video->next_slot) continue;
        video->next_slot = slot_of(video, video->latest_s) + 1;
        state->time_s = video->latest_s;
        bool converted = gw_convert(&video->converter, image, frame, state->is_still, err);
        return converted ? GW_VIDEO_FRAME : GW_VIDEO_FAILED;
    }
}

gw_video_result gw_video_read(gw_video *video, gw_image *frame, gw_video_state *state, gw_error *err) {
    gw_video_result result = read_frame(video, frame, state, err);
    if (result == GW_VIDEO_FAILED) gw_error_prefix(err, "%s", video->def.name);
    return result;
}
