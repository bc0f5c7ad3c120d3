#include "vision/count/annotate.h"

#include <stdio.h>
#include <string.h>

#include "vision/draw.h"

enum { PIXELS_PER_DOT = 1280, WORDS_BYTES = 80 };
enum { WHITE = 0xffffff, GREY = 0xa0a0a0, MOVING = 0x40ff60, QUEUED = 0xff5040 };

static const char HEADINGS[] = "lane       now queue  flow    L    T    R",
                  STILL_HEADINGS[] = "lane       now";

static const uint32_t role_colours[] = {
    [GW_OUTLINE_ENTRY] = 0xffe020, [GW_OUTLINE_EXIT] = 0x30d0ff, [GW_OUTLINE_ZONE] = 0xff70ff};

static void draw_outlines(gw_pen pen, const gw_annotation *annotation) {
    const gw_tally *tally = annotation->tally;
    gw_xy corners[GW_MAX_CORNERS];
    for (int i = 0; i < tally->outlines->count; i++) {
        const gw_outline *outline = &tally->outlines->items[i];
        pen.colour = role_colours[outline->role];
        gw_draw_polygon(pen, gw_view_polygon(annotation->view, outline->polygon, corners));
    }
}

static void draw_tracks(gw_pen pen, const gw_annotation *annotation) {
    const gw_tracker *tracker = annotation->tracker;
    for (int i = 0; i < tracker->count; i++) {
        const gw_track *track = &tracker->tracks[i];
        if (track->state != GW_TRACK_SEEN) continue;
        bool is_queued = !annotation->is_still && gw_track_speed_mps(track) < tracker->def->queue_speed_mps;
        int number = annotation->is_still ? i + 1 : track->number;
        pen.colour = !number ? GREY : is_queued ? QUEUED : MOVING;
        gw_rectangle box = gw_view_rectangle(annotation->view, track->box);
        gw_xy corners[4];
        gw_rectangle_corners(corners, box);
        gw_draw_polygon(pen, (gw_polygon){corners, 4});
        gw_kind kind = gw_track_kind(track);
        char words[WORDS_BYTES];
        (void)snprintf(words, sizeof words, kind == GW_CAR ? "%d" : "%d %s", number, gw_kind_names[kind]);
        gw_xy above = gw_xy_minus(gw_rectangle_bounds(box).low, (gw_xy){0, GW_LETTER_HEIGHT * pen.dot});
        if (number) gw_draw_words(pen, above, words);
    }
}

static void draw_row(gw_pen pen, gw_xy *corner, const char *words) {
    gw_draw_words(pen, *corner, words);
    corner->y += GW_LETTER_HEIGHT * pen.dot;
}

static void draw_counts(gw_pen pen, gw_xy corner, const gw_annotation *annotation) {
    const gw_tally *tally = annotation->tally;
    bool is_still = annotation->is_still;
    char words[WORDS_BYTES];

    (void)snprintf(words, sizeof words, "%.1f s  %d vehicles%s", annotation->tracker->time_s,
                   annotation->tally->vehicles, annotation->is_lost ? "  view lost" : "");
    if (!is_still) draw_row(pen, &corner, words);
    draw_row(pen, &corner, is_still ? STILL_HEADINGS : HEADINGS);
    for (int i = 0; i < tally->outlines->count; i++) {
        const gw_outline *outline = &tally->outlines->items[i];
        const gw_lane_tally *lane = &tally->lanes[i];
        const char *format = is_still                           ? "%-10.10s %3d"
                             : outline->role == GW_OUTLINE_EXIT ? "%-10.10s %3d %5d %5d"
                                                                : "%-10.10s %3d %5d %5d %4d %4d %4d";
        (void)snprintf(words, sizeof words, format, outline->name, lane->now.present, lane->now.queue,
                       tally->total.lanes[i].flow, lane->turns[GW_WAY_LEFT], lane->turns[GW_WAY_THROUGH],
                       lane->turns[GW_WAY_RIGHT]);
        pen.colour = role_colours[outline->role];
        draw_row(pen, &corner, words);
    }
}

static bool lay_out(gw_image *page, const gw_image *picture, int dot, const gw_annotation *annotation,
                    gw_error *err) {
    int letters = (int)strlen(annotation->is_still ? STILL_HEADINGS : HEADINGS) + 1;
    int width = picture->width + letters * GW_LETTER_WIDTH * dot;
    int height =
        (int)fmax(picture->height, (annotation->tally->outlines->count + 2) * GW_LETTER_HEIGHT * dot);
    if (!gw_image_shape(page, width, height, GW_RGB, err)) return false;
    memset(page->pixels, 0, page->stride_bytes * page->height);
    for (int y = 0; y < picture->height; y++)
        memcpy(gw_pixel(page, 0, y), gw_pixel(picture, 0, y), (size_t)picture->width * GW_RGB);
    return true;
}

bool gw_annotate(gw_image *page, const gw_image *picture, const gw_annotation *annotation, gw_error *err) {
    int dot = (int)ceil(fmax(picture->width, picture->height) / PIXELS_PER_DOT);
    if (!lay_out(page, picture, dot, annotation, err)) return false;
    gw_image scene = *page;
    scene.width = picture->width;
    scene.height = picture->height;
    draw_outlines((gw_pen){&scene, WHITE, dot}, annotation);
    draw_tracks((gw_pen){&scene, WHITE, dot}, annotation);
    draw_counts((gw_pen){page, WHITE, dot}, (gw_xy){picture->width + 2 * dot, 0}, annotation);
    return true;
}
