#include "service/post.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/hash.h"
#include "base/suggest.h"
#include "base/text.h"

const char *const gw_colour_names[GW_COLOUR_COUNT] = {"green", "yellow", "red"};

static const double LATEST_TIME_S = 1e11;  // Unix time in milliseconds is past it

enum { MOST_VEHICLES = 10000, MOST_SECONDS = 1000000000, MOST_METRES = 1000000 };

// clang-format off
enum { JUNCTION, TIME, PHASE, LANES, REQUIRED_COUNT, DISPLAY = REQUIRED_COUNT, GREEN, WALK_CALLS, RESTART, POST_KEYS };
enum { QUEUE, MOVING, NEAR, NEXT, WAIT, EXIT, EXIT_MEAN, ROOM, UPSTREAM, NUMBER_COUNT, ARRIVALS = NUMBER_COUNT, OCCUPIED, LANE_KEYS };

static const char *const post_keys[POST_KEYS] = {
    "junction", "time_s", "phase", "lanes", "display", "green_s", "walk_calls", "restart"};
static const char *const lane_keys[LANE_KEYS] = {
    "queue", "moving", "moving_near", "next_arrival_s", "longest_wait_s", "exit_queue", "exit_mean_queue",
    "exit_room_m", "upstream", "arrivals", "occupied"};
// clang-format on

static const struct {
    size_t offset;
    double most;
    bool whole;
} lane_numbers[NUMBER_COUNT] = {
    [QUEUE] = {offsetof(gw_lane_reading, queue), MOST_VEHICLES, true},
    [MOVING] = {offsetof(gw_lane_reading, moving), MOST_VEHICLES, true},
    [NEAR] = {offsetof(gw_lane_reading, moving_near), MOST_VEHICLES, true},
    [NEXT] = {offsetof(gw_lane_reading, next_arrival_s), MOST_SECONDS, false},
    [WAIT] = {offsetof(gw_lane_reading, longest_wait_s), MOST_SECONDS, false},
    [EXIT] = {offsetof(gw_lane_reading, exit_queue), MOST_VEHICLES, false},
    [EXIT_MEAN] = {offsetof(gw_lane_reading, exit_mean_queue), MOST_VEHICLES, false},
    [ROOM] = {offsetof(gw_lane_reading, exit_room_m), MOST_METRES, false},
    [UPSTREAM] = {offsetof(gw_lane_reading, upstream), MOST_VEHICLES, false},
};

#define FAULT(fault, ...) gw_fail(&(fault)->error, GW_BAD_INPUT, __VA_ARGS__)

// Puts `key` before the field that is at fault. Always false.
static bool within(gw_post_fault *fault, const char *key) {
    char inner[sizeof fault->field];
    memcpy(inner, fault->field, sizeof inner);
    (void)snprintf(fault->field, sizeof fault->field, "%.50s%s%.100s", key, *inner ? "." : "", inner);
    return false;
}

static void list_choices(gw_post_fault *fault, const char *problem, const char *typed,
                         const char *const *names, int count) {
    gw_text list = {0};
    for (int i = 0; i < count; i++) gw_text_addf(&list, "%s%s", i ? ", " : "", names[i]);
    gw_error_set(&fault->error, GW_BAD_INPUT, "%s %s%s", problem, count ? gw_text_string(&list) : "none",
                 gw_suggest(typed, gw_text_string(&list)).text);
    gw_text_free(&list);
}

// In any letter case. The search begins at `likeliest`, since members mostly come in order.
static int find_name(const char *name, const char *const *names, int count, int likeliest) {
    for (int i = 0, at = likeliest; i < count; i++, at++) {
        if (at >= count) at = 0;
        if ((name[0] | ' ') == (names[at][0] | ' ') && strcasecmp(name, names[at]) == 0) return at;
    }
    return GW_NONE;
}

// Sets found[count] to the object's members by name, with NULL for those that are absent or null.
static bool sort_members(const gw_node **found, const gw_node *object, const char *const *names, int count,
                         const char *unknown, gw_post_fault *fault) {
    if (object->kind != GW_NODE_OBJECT) return FAULT(fault, "must be an object");
    gw_set seen = 0;
    int at = GW_NONE;
    for (const gw_node *member = gw_node_first(object); member < gw_node_after(object);
         member = gw_node_after(member)) {
        at = find_name(member->key, names, count, at + 1);
        if (at == GW_NONE) {
            list_choices(fault, unknown, member->key, names, count);
            return within(fault, member->key);
        }
        if (gw_set_has(seen, at)) return FAULT(fault, "is given twice") || within(fault, member->key);
        seen |= gw_set_of(at);
        if (member->kind != GW_NODE_NULL) found[at] = member;
    }
    return true;
}

static bool read_number(double *number, const gw_node *node, double most, bool whole, gw_post_fault *fault) {
    if (node->kind == GW_NODE_NUMBER && node->number >= 0 && node->number <= most &&
        (!whole || node->number == (int)node->number)) {
        *number = node->number + 0.0;  // which makes -0 the same as 0
        return true;
    }
    return FAULT(fault, "must be a %snumber from 0 to %.0f%s", whole ? "whole " : "", most,
                 node->kind == GW_NODE_STRING ? ", without quotes" : "");
}

static bool read_truth(bool *truth, const gw_node *node, gw_post_fault *fault) {
    if (!node) return true;
    *truth = node->kind == GW_NODE_BOOL && node->truth;
    return node->kind == GW_NODE_BOOL || FAULT(fault, "must be true or false, without quotes") ||
           within(fault, node->key);
}

static bool read_choice(int *choice, const gw_node *node, const char *const *names, int count,
                        gw_post_fault *fault) {
    *choice = node->kind == GW_NODE_STRING ? find_name(node->string, names, count, 0) : GW_NONE;
    if (*choice != GW_NONE) return true;
    list_choices(fault, "must be one of these, in quotes:", node->kind == GW_NODE_STRING ? node->string : "",
                 names, count);
    return false;
}

// ---- Lanes ----

static bool read_arrivals(double *arrivals, const gw_node *list, gw_post_fault *fault) {
    if (list->kind != GW_NODE_LIST || list->count > GW_ARRIVAL_BINS) {
        return FAULT(fault, "must be a list of up to %d counts, by time to the line in bins of %d s",
                     GW_ARRIVAL_BINS, GW_ARRIVAL_BIN_S);
    }
    memset(arrivals, 0, GW_ARRIVAL_BINS * sizeof *arrivals);
    for (const gw_node *item = gw_node_first(list); item < gw_node_after(list); item = gw_node_after(item)) {
        if (!read_number(arrivals++, item, MOST_VEHICLES, true, fault))
            return gw_fail_within(&fault->error, "each count");
    }
    return true;
}

static bool read_lane(gw_lane_reading *lane, const gw_node *node, gw_post_fault *fault) {
    const gw_node *given[LANE_KEYS] = {0};
    if (!sort_members(given, node, lane_keys, LANE_KEYS, "unknown field; a lane has", fault)) return false;
    for (int i = 0; i < NUMBER_COUNT; i++) {
        double *number = (double *)((char *)lane + lane_numbers[i].offset);
        if (given[i] && !read_number(number, given[i], lane_numbers[i].most, lane_numbers[i].whole, fault))
            return within(fault, lane_keys[i]);
    }
    if (given[ARRIVALS] && !read_arrivals(lane->arrivals, given[ARRIVALS], fault))
        return within(fault, lane_keys[ARRIVALS]);
    bool occupied = false;
    if (!read_truth(&occupied, given[OCCUPIED], fault)) return false;
    if (given[OCCUPIED]) lane->occupied = occupied;
    return given[QUEUE] || given[OCCUPIED] ||
           FAULT(fault, "needs queue or occupied; if its detector has failed, leave the lane out");
}

static bool read_lanes(gw_post *post, const gw_node *node, const gw_signal *signal, gw_post_fault *fault) {
    const char *names[GW_SET_CAPACITY];
    const gw_node *given[GW_SET_CAPACITY] = {0};
    for (int l = 0; l < signal->lane_count; l++) names[l] = signal->lanes[l].name;
    if (!sort_members(given, node, names, signal->lane_count, "unknown lane; this junction has", fault))
        return false;
    for (int l = 0; l < signal->lane_count; l++) {
        post->lanes[l] = gw_unknown_lane_reading();
        if (given[l] && !read_lane(&post->lanes[l], given[l], fault)) return within(fault, names[l]);
        if (!given[l] && gw_lane_needs_detector(signal, &signal->lanes[l]))
            post->failed_lanes |= gw_set_of(l);
    }
    return true;
}

// ---- The junction ----

static bool read_junction(gw_post *post, const gw_node *node, const gw_names *signals, gw_post_fault *fault) {
    if (node->kind != GW_NODE_STRING) return FAULT(fault, "must be an id, in quotes");
    post->signal = gw_names_find(signals, node->string);
    fault->unknown_junction = post->signal == GW_NONE;
    return !fault->unknown_junction ||
           FAULT(fault, "no signal has the id \"%.200s\"; GET /v1/junctions lists them", node->string);
}

static bool read_time(gw_post *post, const gw_node *node, gw_post_fault *fault) {
    return read_number(&post->time_s, node, LATEST_TIME_S, false, fault) ||
           FAULT(fault, "must be a number of seconds, without quotes, and not milliseconds: Unix time, or a "
                        "simulator's from 0");
}

static bool read_display(gw_post *post, const gw_node *const *given, const gw_signal *signal,
                         gw_post_fault *fault) {
    const char *names[GW_MAX_PHASES];
    for (int p = 0; p < signal->phase_count; p++) names[p] = signal->phases[p].name;
    if (!read_choice(&post->phase, given[PHASE], names, signal->phase_count, fault))
        return within(fault, post_keys[PHASE]);
    int colour = GW_SHOWS_GREEN;
    if (given[DISPLAY] && !read_choice(&colour, given[DISPLAY], gw_colour_names, GW_COLOUR_COUNT, fault))
        return within(fault, post_keys[DISPLAY]);
    post->colour = (gw_colour)colour;
    return !given[GREEN] || read_number(&post->green_s, given[GREEN], MOST_SECONDS, false, fault) ||
           within(fault, post_keys[GREEN]);
}

static bool read_walk_calls(gw_post *post, const gw_node *list, const gw_signal *signal,
                            gw_post_fault *fault) {
    if (list->kind != GW_NODE_LIST) return FAULT(fault, "must be a list of crossings");
    const char *names[GW_SET_CAPACITY];
    int walks[GW_SET_CAPACITY], count = 0, choice;
    GW_EACH(m, signal->walks) {
        names[count] = signal->movements[m].name;
        walks[count++] = m;
    }
    for (const gw_node *item = gw_node_first(list); item < gw_node_after(list); item = gw_node_after(item)) {
        if (count == 0) return FAULT(fault, "this junction has no crossings");
        if (!read_choice(&choice, item, names, count, fault))
            return gw_fail_within(&fault->error, "each crossing");
        post->walk_calls |= gw_set_of(walks[choice]);
    }
    return true;
}

// A word at a time, since gw_hash would take a byte's turn for each of some two thousand.
static uint64_t hash_lanes(uint64_t hash, const gw_lane_reading *lanes, int count) {
    for (const char *at = (const char *)lanes; at < (const char *)(lanes + count); at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash;
}

static uint64_t fingerprint(const gw_post *post, int lane_count) {
    uint64_t hash = gw_hash(GW_HASH_START, &post->time_s, sizeof post->time_s);
    hash = gw_hash(hash, &post->green_s, sizeof post->green_s);
    hash = gw_hash(hash, &post->walk_calls, sizeof post->walk_calls);
    hash = gw_hash(hash, (uint8_t[]){post->phase, post->colour, post->restart}, 3);
    return hash_lanes(hash, post->lanes, lane_count);
}

bool gw_post_read(gw_post *post, const gw_node *node, const gw_layout *layout, const gw_names *signals,
                  gw_post_fault *fault) {
    *post = (gw_post){.signal = GW_NONE, .green_s = NAN};
    fault->unknown_junction = false;
    fault->field[0] = '\0';
    const gw_node *given[POST_KEYS] = {0};
    if (!sort_members(given, node, post_keys, POST_KEYS, "unknown field; a post has", fault)) return false;
    if (given[JUNCTION] && !read_junction(post, given[JUNCTION], signals, fault))
        return within(fault, post_keys[JUNCTION]);
    for (int i = 0; i < REQUIRED_COUNT; i++) {
        if (!given[i])
            return FAULT(fault, "is missing; GET /v1/junctions shows an example of a post") ||
                   within(fault, post_keys[i]);
    }
    const gw_signal *signal = &layout->signals[post->signal];
    if (!read_time(post, given[TIME], fault)) return within(fault, post_keys[TIME]);
    if (!read_display(post, given, signal, fault) || !read_truth(&post->restart, given[RESTART], fault))
        return false;
    if (given[WALK_CALLS] && !read_walk_calls(post, given[WALK_CALLS], signal, fault))
        return within(fault, post_keys[WALK_CALLS]);
    post->lanes = gw_alloc(signal->lane_count, sizeof *post->lanes, &fault->error);
    if (!post->lanes) return false;
    if (!read_lanes(post, given[LANES], signal, fault)) return within(fault, post_keys[LANES]);
    post->fingerprint = fingerprint(post, signal->lane_count);
    return true;
}
