#include "vision/count/annotate.h"

#include <stdio.h>

#include "vision/draw.h"

enum { PIXELS_PER_DOT = 1280, WORDS_BYTES = 80 };
enum { WHITE = 0xffffff, GREY = 0xa0a0a0, MOVING = 0x40ff60, QUEUED = 0xff5040 };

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

static void draw_row(gw_pen pen, int *row, const char *words) {
    int top = (*row)++ * GW_LETTER_HEIGHT * pen.dot;
    if (top + GW_LETTER_HEIGHT * pen.dot <= pen.image->height) gw_draw_words(pen, (gw_xy){0, top}, words);
}

static void draw_counts(gw_pen pen, const gw_annotation *annotation) {
    const gw_tally *tally = annotation->tally;
    bool is_still = annotation->is_still;
    char words[WORDS_BYTES];
    int row = 0;
    (void)snprintf(words, sizeof words, "%.1f s  %d vehicles%s", annotation->tracker->time_s,
                   annotation->tracker->vehicles, annotation->is_lost ? "  view lost" : "");
    if (!is_still) draw_row(pen, &row, words);
    draw_row(pen, &row, is_still ? "lane       now" : "lane       now queue  flow    L    T    R");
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
        draw_row(pen, &row, words);
    }
}

void gw_annotate(gw_image *picture, const gw_annotation *annotation) {
    gw_pen pen = {picture, WHITE, (int)ceil(fmax(picture->width, picture->height) / PIXELS_PER_DOT)};
    draw_outlines(pen, annotation);
    draw_tracks(pen, annotation);
    draw_counts(pen, annotation);
}
