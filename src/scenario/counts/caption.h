// What the words of a heading, a title or a row's label mean: "n_appr_cars_r", "Northbound Thru", "Buses".
#ifndef GW_SCENARIO_COUNTS_CAPTION_H
#define GW_SCENARIO_COUNTS_CAPTION_H

#include <stdbool.h>
#include <stdint.h>

// Legs are eighths of the compass, clockwise from north.
enum { GW_COMPASS_POINTS = 8 };

static inline int gw_opposite_point(int point) {
    return (point + GW_COMPASS_POINTS / 2) % GW_COMPASS_POINTS;
}

// Up to the crossing, each is the eighths from the leg of entry clockwise to the leg of exit.
typedef enum gw_veer {
    GW_VEER_BACK,
    GW_VEER_HARD_LEFT,
    GW_VEER_LEFT,
    GW_VEER_BEAR_LEFT,
    GW_VEER_AHEAD,
    GW_VEER_BEAR_RIGHT,
    GW_VEER_RIGHT,
    GW_VEER_HARD_RIGHT,
    GW_VEER_CROSSING,  // of the leg, on foot
    GW_VEER_COUNT,
} gw_veer;

typedef enum gw_road_user {
    GW_USER_UNSTATED,
    GW_USER_ALL,  // a total over classes
    GW_USER_CAR,
    GW_USER_OTHER_LIGHT,
    GW_USER_UNKNOWN,  // a class whose name says nothing
    GW_USER_HEAVY,
    GW_USER_BICYCLE,
    GW_USER_PEDESTRIAN,
} gw_road_user;

// What is counted. A direction of travel is held as its leg of entry.
typedef struct gw_stream {
    uint32_t series;         // tells apart classes of one kind, such as buses and trucks
    int8_t leg, exit, veer;  // each -1 if unstated
    uint8_t user;
    bool bare;       // the leg was a compass point alone, which might mean the direction of travel
    bool by_travel;  // it was given as a direction of travel
} gw_stream;

#define GW_NO_STREAM ((gw_stream){.leg = -1, .exit = -1, .veer = -1})

enum {
    GW_SAYS_UNKNOWN = 1 << 0,  // a word that is not in the vocabulary
    GW_SAYS_DATE = 1 << 1,
    GW_SAYS_TIME = 1 << 2,
    GW_SAYS_PERIOD = 1 << 3,
    GW_SAYS_START = 1 << 4,
    GW_SAYS_END = 1 << 5,
    GW_SAYS_HOUR = 1 << 6,
    GW_SAYS_MINUTE = 1 << 7,
    GW_SAYS_SITE = 1 << 8,
    GW_SAYS_STUDY = 1 << 9,
    GW_SAYS_ID = 1 << 10,
    GW_SAYS_DIRECTION = 1 << 11,
    GW_SAYS_LEG = 1 << 12,
    GW_SAYS_FROM = 1 << 13,
    GW_SAYS_TO = 1 << 14,
    GW_SAYS_MOVEMENT = 1 << 15,
    GW_SAYS_CLASS = 1 << 16,
    GW_SAYS_COUNT = 1 << 17,
    GW_SAYS_TOTAL = 1 << 18,
    GW_SAYS_PEAK = 1 << 19,
    GW_SAYS_MEASURE = 1 << 20,     // a figure that is no count: a share, a speed, a number of lanes
    GW_SAYS_UNASSIGNED = 1 << 21,  // what a detector could not place on any leg
};

typedef struct gw_caption {
    gw_stream stream;
    unsigned says;
    int number;  // the first in the text, or 0
} gw_caption;

gw_caption gw_caption_read(const char *text);

// Takes from `other` what `stream` leaves unstated.
void gw_stream_inherit(gw_stream *stream, gw_stream other);

static inline bool gw_stream_is_stated(gw_stream stream) {
    return stream.leg >= 0 || stream.exit >= 0 || stream.veer >= 0 || stream.user;
}

// A compass point alone is the direction of travel under a heading that says so, and else the leg.
gw_stream gw_stream_under(gw_stream stream, unsigned heading_says);

#endif
