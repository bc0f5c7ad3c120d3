// A vehicle's place is that of its front, in metres past the stop line of a signal's lane, so it is negative
// on the way there. Within a step it moves evenly.
#include "report/events/loops.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "scenario/driver.h"
#include "traffic/roll.h"

const char *const gw_loop_function_names[GW_LOOP_COUNT] = {"Presence", "Advance", "Yellow_Red"};

static const double ADVANCE_LENGTH_M = 1.8;
static const double ENTRY_ROOM_M = 15;  // at the start of a road, where vehicles appear
static const double PAST_LINE_M = 1e-3;
static const double JUST_UNDER_1 = 1 - DBL_EPSILON / 2;

enum { MAX_SPELLS = 8 };

// In shares of the step.
typedef struct spell {
    double from, to;
} spell;

typedef struct detector {
    gw_loop loop;
    bool on;
    int64_t free_tenths;  // the first that its next event may take
    int spell_count;
    spell *spells;  // [MAX_SPELLS] of the vehicles over it in this step, by their start
} detector;

typedef struct lane_detectors {
    int signal;
    detector at[GW_LOOP_COUNT];
} lane_detectors;

// Of a piece of the network: a lane, or else a link.
typedef struct piece_role {
    int slot;         // the signal's lane that it is, leads to or leaves; or GW_NONE
    double origin_m;  // the place of its start
    bool past_line;
} piece_role;

// A vehicle at the end of its last step.
typedef struct sighting {
    int next_step;  // 0 if it was never seen
    int piece;
    double position_m;
    int tail_slot;  // the lane whose line it has crossed and not yet cleared, or GW_NONE
    double past_m;  // that line
} sighting;

struct gw_loops {
    const gw_layout *layout;
    lane_detectors *lanes;  // [the layout's lane_count]
    spell *spells;          // the detectors', apart so that the lanes stay in the cache
    double farthest_m;      // that any detector reaches from its line
    piece_role *roles;      // [the network's lane_count + link_count]
    sighting *sightings;    // [sighting_count] by vehicle id
    size_t sighting_count, sighting_capacity;
};

// ---- Placing ----

static void place_detectors(gw_loops *loops, int s, const gw_heads *heads, double presence_m,
                            double advance_m) {
    const gw_signal *signal = &loops->layout->signals[s];
    int channel = 0;
    for (int function = 0; function < GW_LOOP_COUNT; function++) {
        for (int l = 0; l < signal->lane_count; l++) {
            lane_detectors *lane = &loops->lanes[signal->first_lane + l];
            const gw_head *head = gw_lane_head(heads, signal, l);
            bool is_bay = loops->layout->network->lanes[signal->lanes[l].network_lane].bay_m > 0;
            lane->signal = s;
            lane->at[function].spells =
                &loops->spells[((lane - loops->lanes) * GW_LOOP_COUNT + function) * MAX_SPELLS];
            if (!head || (function == GW_LOOP_ADVANCE && is_bay) ||
                (function == GW_LOOP_YELLOW_RED && !gw_head_stops_lane(head, signal, l)))
                continue;
            gw_loop loop = {.channel = ++channel, .phase = head->number};
            if (function == GW_LOOP_PRESENCE) loop.far_m = presence_m;
            if (function == GW_LOOP_ADVANCE) {
                loop.near_m = floor(fmax(0, fmin(advance_m, signal->lanes[l].reach_m - ENTRY_ROOM_M)));
                loop.far_m = loop.near_m + ADVANCE_LENGTH_M;
            }
            lane->at[function].loop = loop;
            loops->farthest_m = fmax(loops->farthest_m, loop.far_m);
        }
    }
}

// Of the lanes that a stretch leads to, the one that most of its vehicles may be taken to use.
static int lane_ahead(const gw_signal *signal, gw_set lanes) {
    GW_EACH(l, lanes) {
        GW_EACH(m, signal->lanes[l].movements) {
            if (signal->movements[m].turn == GW_TURN_STRAIGHT) return l;
        }
    }
    return gw_set_next(lanes, 0);
}

static void find_stretch_roles(gw_loops *loops, const gw_signal *signal, const gw_approach *approach) {
    for (int i = 0; i < approach->stretch_count; i++) {
        const gw_stretch *stretch = &approach->stretches[i];
        piece_role *role = &loops->roles[stretch->network_lane != GW_NONE
                                             ? stretch->network_lane
                                             : loops->layout->network->lane_count + stretch->network_link];
        bool is_nearer = role->slot == GW_NONE || -stretch->start_m > role->origin_m;
        if (stretch->lanes && is_nearer)
            *role = (piece_role){signal->first_lane + lane_ahead(signal, stretch->lanes), -stretch->start_m,
                                 false};
    }
}

static void find_roles(gw_loops *loops) {
    const gw_layout *layout = loops->layout;
    const gw_network *network = layout->network;
    for (int l = 0; l < network->lane_count; l++)
        loops->roles[l] = (piece_role){layout->lane_slots[l], -network->lanes[l].length_m, false};
    for (int k = 0; k < network->link_count; k++) {
        int slot = layout->lane_slots[network->links[k].from_lane];
        loops->roles[network->lane_count + k] = (piece_role){slot, 0, slot != GW_NONE};
    }
    for (const gw_signal *signal = layout->signals; signal < layout->signals + layout->signal_count;
         signal++) {
        for (int a = 0; a < signal->approach_count; a++)
            find_stretch_roles(loops, signal, &signal->approaches[a]);
    }
}

gw_loops *gw_loops_create(const gw_layout *layout, const gw_heads *heads, double presence_m, double advance_m,
                          gw_error *err) {
    gw_loops *loops = gw_alloc(1, sizeof *loops, err);
    if (!loops) return NULL;
    size_t pieces = (size_t)layout->network->lane_count + (size_t)layout->network->link_count;
    *loops = (gw_loops){
        layout, .lanes = gw_alloc((size_t)layout->lane_count, sizeof(lane_detectors), err),
        .spells = gw_alloc((size_t)layout->lane_count, sizeof(spell[GW_LOOP_COUNT][MAX_SPELLS]), err),
        .roles = gw_alloc(pieces, sizeof(piece_role), err)};
    if (!loops->lanes || !loops->spells || !loops->roles) {
        gw_loops_destroy(loops);
        return NULL;
    }
    for (int s = 0; s < layout->signal_count; s++)
        place_detectors(loops, s, &heads[s], presence_m, advance_m);
    find_roles(loops);
    return loops;
}

void gw_loops_destroy(gw_loops *loops) {
    if (!loops) return;
    free(loops->lanes);
    free(loops->spells);
    free(loops->roles);
    free(loops->sightings);
    free(loops);
}

const gw_loop *gw_loops_at(const gw_loops *loops, int slot, gw_loop_function function) {
    return &loops->lanes[slot].at[function].loop;
}

// ---- Vehicles ----

static void add_spell(detector *own, spell added) {
    if (own->spell_count == MAX_SPELLS) {  // so many in one step leave no gap
        own->spells[0] = (spell){0, 1};
        own->spell_count = 1;
    }
    int at = own->spell_count++;
    for (; at > 0 && own->spells[at - 1].from > added.from; at--) own->spells[at] = own->spells[at - 1];
    own->spells[at] = added;
}

// A vehicle goes from from_m to to_m on a lane.
static void sweep(lane_detectors *lane, double from_m, double to_m, double length_m) {
    double moved_m = to_m - from_m;
    for (int function = GW_LOOP_PRESENCE; function <= GW_LOOP_ADVANCE; function++) {
        detector *own = &lane->at[function];
        double enters_m = -own->loop.far_m, clears_m = length_m - own->loop.near_m;
        if (to_m <= enters_m || from_m >= clears_m || !own->loop.channel) continue;
        add_spell(own,
                  (spell){from_m < enters_m ? (enters_m - from_m) / moved_m : 0,
                          to_m >= clears_m ? gw_lesser((clears_m - from_m) / moved_m, JUST_UNDER_1) : 1});
    }
    if (from_m <= 0 && to_m > 0 && lane->at[GW_LOOP_YELLOW_RED].loop.channel)
        add_spell(&lane->at[GW_LOOP_YELLOW_RED], (spell){-from_m / moved_m, -from_m / moved_m});
}

static int signal_of(const gw_loops *loops, piece_role role) {
    return role.slot == GW_NONE ? GW_NONE : loops->lanes[role.slot].signal;
}

// Whether a vehicle that was on its way to a signal has come out on the far side, with no step inside.
static bool has_jumped(const gw_loops *loops, piece_role before, int piece_before, int piece) {
    const gw_network *network = loops->layout->network;
    if (before.slot == GW_NONE || before.past_line || piece >= network->lane_count) return false;
    int road = network->lanes[piece].road;
    return network->roads[road].from_junction ==
               loops->layout->signals[signal_of(loops, before)].network_junction &&
           (piece_before >= network->lane_count || network->lanes[piece_before].road != road);
}

// For one that was on the same piece a step ago, with its tail clear of any line.
static void follow_along(gw_loops *loops, const sighting *last, const gw_vehicle *vehicle,
                         const gw_step_record *record) {
    piece_role role = loops->roles[last->piece];
    double was_m = role.origin_m + last->position_m, is_m = gw_lesser(role.origin_m + vehicle->position_m, 0);
    if (is_m < -loops->farthest_m || role.slot == GW_NONE || role.past_line) return;
    sweep(&loops->lanes[role.slot], gw_lesser(was_m, is_m), is_m,
          gw_traffic_length_m(record->traffic, vehicle));
}

static void follow_across(gw_loops *loops, sighting *last, bool seen, const gw_vehicle *vehicle, int piece,
                          const gw_step_record *record) {
    double length_m = gw_traffic_length_m(record->traffic, vehicle);
    double moved_m = seen && last->piece == piece ? gw_greater(0, vehicle->position_m - last->position_m)
                                                  : vehicle->speed_mps * loops->layout->step_s;
    piece_role role = loops->roles[piece],
               before = seen ? loops->roles[last->piece] : (piece_role){GW_NONE, 0, false};
    double was_m = before.origin_m + last->position_m, is_m = role.origin_m + vehicle->position_m;
    bool same_signal = signal_of(loops, before) == signal_of(loops, role);

    if (!seen || last->past_m >= length_m) last->tail_slot = GW_NONE;
    if (last->tail_slot != GW_NONE) {
        sweep(&loops->lanes[last->tail_slot], last->past_m, last->past_m + moved_m, length_m);
        last->past_m += moved_m;
    }
    bool entered = seen && role.past_line && !(same_signal && before.past_line);
    bool jumped = last->piece != piece && has_jumped(loops, before, last->piece, piece);
    if (entered || jumped) {
        last->tail_slot = entered ? role.slot : before.slot;
        last->past_m =
            gw_greater(entered ? is_m : gw_greater(was_m + moved_m, vehicle->position_m), PAST_LINE_M);
        sweep(&loops->lanes[last->tail_slot], gw_lesser(jumped || same_signal ? was_m : is_m - moved_m, 0),
              last->past_m, length_m);
    }
    if (role.slot != GW_NONE && !role.past_line) {
        bool goes_on = same_signal && !before.past_line && !jumped;
        sweep(&loops->lanes[role.slot], gw_lesser(goes_on ? was_m : is_m - moved_m, gw_lesser(is_m, 0)),
              gw_lesser(is_m, 0), length_m);
    }
}

static void follow_vehicle(gw_loops *loops, const gw_vehicle *vehicle, int piece,
                           const gw_step_record *record) {
    sighting *last = &loops->sightings[vehicle->id];
    bool seen = last->next_step == record->step && record->step > 0;
    if (seen && last->piece == piece && last->tail_slot == GW_NONE) {
        follow_along(loops, last, vehicle, record);
    } else {
        follow_across(loops, last, seen, vehicle, piece, record);
    }
    last->next_step = record->step + 1;
    last->piece = piece;
    last->position_m = vehicle->position_m;
}

static bool make_room_for(gw_loops *loops, int id, gw_error *err) {
    if ((size_t)id < loops->sighting_count) return true;
    if (!gw_reserve((void *)&loops->sightings, &loops->sighting_capacity, (size_t)id + 1, sizeof(sighting),
                    err))
        return false;
    while (loops->sighting_count <= (size_t)id) loops->sightings[loops->sighting_count++] = (sighting){0};
    return true;
}

// ---- Events ----

// A channel's events are a tenth apart at least, since a log's order within a tenth means nothing.
static void switch_over(detector *own, double share, const gw_step_record *record, int signal,
                        gw_events *events) {
    int64_t tenths = gw_tenths_of(record->time_s + share * record->layout->step_s);
    if (tenths < own->free_tenths) tenths = own->free_tenths;
    own->free_tenths = tenths + 1;
    own->on = !own->on;
    own->loop.actuations += own->on;
    gw_events_add(events, tenths, signal, own->on ? GW_EVENT_DETECTOR_ON : GW_EVENT_DETECTOR_OFF,
                  own->loop.channel);
}

static void settle(detector *own, const gw_step_record *record, int signal, gw_events *events) {
    double until = 0;
    for (const spell *next = own->spells; next < own->spells + own->spell_count; next++) {
        if (own->on && next->from > until) switch_over(own, until, record, signal, events);
        if (!own->on) switch_over(own, next->from, record, signal, events);
        until = gw_greater(until, next->to);
    }
    if (own->on && until < 1) switch_over(own, until, record, signal, events);
    own->spell_count = 0;
}

bool gw_loops_follow(gw_loops *loops, const gw_step_record *record, gw_events *events, gw_error *err) {
    const gw_network *network = loops->layout->network;
    for (gw_roll roll = {0}; gw_roll_call(&roll, record->traffic, network);) {
        for (int i = 0; i < roll.count; i++) {
            if (!make_room_for(loops, roll.at[i].vehicle->id, err)) return false;
            __builtin_prefetch(&loops->sightings[roll.at[i].vehicle->id]);
        }
        for (int i = 0; i < roll.count; i++)
            follow_vehicle(loops, roll.at[i].vehicle, roll.at[i].piece, record);
    }
    for (lane_detectors *lane = loops->lanes; lane < loops->lanes + loops->layout->lane_count; lane++) {
        for (detector *own = lane->at; own < lane->at + GW_LOOP_COUNT; own++) {
            if (own->on || own->spell_count > 0) settle(own, record, lane->signal, events);
        }
    }
    return true;
}
