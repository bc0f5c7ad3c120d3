// Encodes the annotated video or picture.
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "vision/module/module.h"

enum { TICKS_PER_S = 1000, JPEG_QUANTISER = 3, KEY_FRAME_INTERVAL_S = 10 };

static const double BITS_PER_PIXEL = 0.25;

struct gw_film {
    gw_path path;
    AVFormatContext *format;
    AVCodecContext *encoder;
    struct SwsContext *scaler;
    AVFrame *frame;
    AVPacket *packet;
    int64_t next_tick, period_ticks;
};

static bool check(const gw_film *film, int status, gw_error *err) {
    return status >= 0 ||
           gw_fail(err, GW_IO_FAILED, "%s: cannot write: %s", film->path.text, av_err2str(status));
}

// H.264 plays everywhere. MPEG-4 is the one that every build of FFmpeg has.
static const AVCodec *find_encoder(bool is_still) {
    if (is_still) return avcodec_find_encoder(AV_CODEC_ID_MJPEG);
    const AVCodec *codec = avcodec_find_encoder_by_name("libopenh264");
    return codec ? codec : avcodec_find_encoder(AV_CODEC_ID_MPEG4);
}

static int open_encoder(gw_film *film, const gw_image *first, bool is_still, double rate_hz) {
    const AVCodec *codec = find_encoder(is_still);
    if (!codec) return AVERROR_ENCODER_NOT_FOUND;
    AVCodecContext *encoder = film->encoder = avcodec_alloc_context3(codec);
    if (!encoder) return AVERROR(ENOMEM);
    encoder->width = is_still ? first->width : first->width & ~1;
    encoder->height = is_still ? first->height : first->height & ~1;
    encoder->pix_fmt = is_still ? AV_PIX_FMT_YUVJ444P : AV_PIX_FMT_YUV420P;
    encoder->color_range = is_still ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    encoder->colorspace = AVCOL_SPC_BT470BG;
    encoder->time_base = (AVRational){1, TICKS_PER_S};
    encoder->thread_count = 1;
    if (is_still) {
        encoder->flags |= AV_CODEC_FLAG_QSCALE;
        encoder->global_quality = JPEG_QUANTISER * FF_QP2LAMBDA;
    } else {
        double nominal_hz = fmin(fmax(rate_hz, 1), 30);
        encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
        encoder->framerate = av_d2q(nominal_hz, TICKS_PER_S);
        encoder->gop_size = (int)(nominal_hz * KEY_FRAME_INTERVAL_S);
        encoder->bit_rate = (int64_t)(BITS_PER_PIXEL * encoder->width * encoder->height * nominal_hz);
    }
    return avcodec_open2(encoder, codec, NULL);
}

static int make_buffers(gw_film *film) {
    const AVCodecContext *encoder = film->encoder;
    film->scaler = sws_getContext(encoder->width, encoder->height, AV_PIX_FMT_RGB24, encoder->width,
                                  encoder->height, encoder->pix_fmt, SWS_FAST_BILINEAR, NULL, NULL, NULL);
    film->packet = av_packet_alloc();
    film->frame = av_frame_alloc();
    if (!film->scaler || !film->packet || !film->frame) return AVERROR(ENOMEM);
    film->frame->format = encoder->pix_fmt;
    film->frame->width = encoder->width;
    film->frame->height = encoder->height;
    film->frame->quality = encoder->global_quality;
    return av_frame_get_buffer(film->frame, 0);
}

static int start_file(gw_film *film, const char *url, const gw_video_state *like) {
    int status = avformat_alloc_output_context2(&film->format, NULL, like->is_still ? "mjpeg" : "mp4", NULL);
    if (status < 0) return status;
    AVStream *stream = avformat_new_stream(film->format, NULL);
    if (!stream) return AVERROR(ENOMEM);
    stream->time_base = film->encoder->time_base;
    AVDictionary *options = NULL;
    status = avcodec_parameters_from_context(stream->codecpar, film->encoder);
    if (status >= 0 && like->is_live)
        status = av_dict_set(&options, "movflags", "frag_keyframe+empty_moov+skip_trailer", 0);
    if (status >= 0) status = avio_open(&film->format->pb, url, AVIO_FLAG_WRITE);
    if (status >= 0) status = avformat_write_header(film->format, &options);
    av_dict_free(&options);
    return status;
}

gw_film *gw_film_open(const char *path, const gw_image *first, const gw_video_state *like, double rate_hz,
                      gw_error *err) {
    gw_ffmpeg_listen();
    gw_film *film = gw_alloc(1, sizeof *film, err);
    gw_path url;
    if (film && gw_path_format(&film->path, err, "%s", path) && gw_path_format(&url, err, "file:%s", path) &&
        check(film, open_encoder(film, first, like->is_still, rate_hz), err) &&
        check(film, make_buffers(film), err) && check(film, start_file(film, url.text, like), err)) {
        film->period_ticks = llround(ceil(TICKS_PER_S / rate_hz));
        return film;
    }
    gw_film_close(film);
    return NULL;
}

// A NULL frame flushes the encoder.
static int encode(gw_film *film, const AVFrame *frame) {
    int status = avcodec_send_frame(film->encoder, frame);
    while (status >= 0 && (status = avcodec_receive_packet(film->encoder, film->packet)) >= 0) {
        film->packet->duration = film->period_ticks;
        av_packet_rescale_ts(film->packet, film->encoder->time_base, film->format->streams[0]->time_base);
        status = av_interleaved_write_frame(film->format, film->packet);
    }
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0 : status;
}

bool gw_film_add(gw_film *film, const gw_image *frame, double time_s, gw_error *err) {
    AVFrame *converted = film->frame;
    int status = av_frame_make_writable(converted);
    if (status >= 0) {
        status =
            sws_scale(film->scaler, (const uint8_t *[4]){frame->pixels}, (int[4]){(int)frame->stride_bytes},
                      0, converted->height, converted->data, converted->linesize);
    }
    converted->pts = llround(fmax(time_s * TICKS_PER_S, (double)film->next_tick));
    film->next_tick = converted->pts + 1;
    return check(film, status, err) && check(film, encode(film, converted), err);
}

bool gw_film_finish(gw_film *film, gw_error *err) {
    return check(film, encode(film, NULL), err) && check(film, av_write_trailer(film->format), err) &&
           check(film, avio_closep(&film->format->pb), err);
}

void gw_film_close(gw_film *film) {
    if (!film) return;
    if (film->format) (void)avio_closep(&film->format->pb);
    avformat_free_context(film->format);
    avcodec_free_context(&film->encoder);
    sws_freeContext(film->scaler);
    av_frame_free(&film->frame);
    av_packet_free(&film->packet);
    free(film);
}
