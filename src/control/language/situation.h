// What a language model is told about one signal: its observation, summed over each phase's lanes.
// Prompts, explanations and the faithfulness check all read this, so they cannot disagree on a number.
#ifndef GW_CONTROL_LANGUAGE_SITUATION_H
#define GW_CONTROL_LANGUAGE_SITUATION_H

#include "base/text.h"
#include "episode/observation.h"

// Numbers of vehicles, unless noted. "Near" ones are queued or within 10 s of the line.
typedef enum gw_fact {
    GW_QUEUED,
    GW_IN_5_S,  // moving, and within this time of the line
    GW_IN_10_S,
    GW_IN_15_S,
    GW_IN_20_S,
    GW_IN_30_S,
    GW_MOVING,
    GW_BUSIEST,  // in one lane: queued, or arriving within the situation's window
    GW_WAIT_S,   // the longest current stop
    // A prompt leaves these out when they are 0.
    GW_NEXT_S,       // until the first moving vehicle reaches the line, rounded up; 0 if none is near
    GW_GREEN_LANES,  // lanes that are green already
    GW_UPSTREAM,     // at the junctions before, bound for the roads of its through lanes
    GW_FLOWING,      // near, on lanes that are green already
    GW_YIELDING,     // near, on lanes whose left turn would give way
    GW_PARTIAL,      // near, on lanes where another movement would stay red
    GW_BLOCKED,      // near, on lanes whose exit is full
    GW_FILL,         // how full the fullest lane is, in percent and steps of 10; 0 under half
    GW_FACT_COUNT
} gw_fact;

enum { GW_FIRST_RARE_FACT = GW_NEXT_S };

extern const char *const gw_fact_names[GW_FACT_COUNT];

static inline bool gw_fact_is_sum(gw_fact fact) {
    return fact != GW_BUSIEST && fact != GW_WAIT_S && fact != GW_NEXT_S && fact != GW_FILL;
}

// The time to the line that GW_IN_5_S to GW_IN_30_S stand for.
int gw_window_s(gw_fact window);

typedef struct gw_phase_facts {
    int at[GW_FACT_COUNT];  // each as gw_stated gives it
    bool through;           // it serves through traffic, and not only turns
} gw_phase_facts;

// It refers to no layout, and so may outlive one.
typedef struct gw_situation {
    int phase_count, green_phase;
    gw_fact window;          // the arrivals that bear on a decision under this protocol
    int long_wait_s;         // from here a wait may be a cause: it nears the protocol's limit, if any
    gw_phase_facts *phases;  // [phase_count]
} gw_situation;

// The facts are kept in `arena`.
bool gw_situation_read(gw_situation *situation, const gw_observation *observation, int signal,
                       gw_arena *arena, gw_error *err);

// Large numbers are rare, so they are rounded down to a few that a model can learn, and written as "45+".
enum { GW_EXACT_BELOW = 40, GW_MOST_STATED = 300 };

int gw_stated(int number);
void gw_stated_write(gw_text *text, int stated);

#endif
