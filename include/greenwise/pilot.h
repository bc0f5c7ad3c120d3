// A controller for traffic that greenwise does not simulate. At each step of your simulator, report what is
// on the roads, call gw_pilot_step, and show the lights that it gives:
//
//     for (each vehicle) gw_pilot_see_vehicle(pilot, lane, id, position_m, speed_mps, 0);
//     if (!gw_pilot_step(pilot, time_s, &err)) fail(err.message);
//     for (each signal) show(gw_pilot_lights(pilot, signal));
//
// The pilot keeps the protocol's rules, with the guard and the monitor of a run: it knows when a decision is
// due, and times minimum greens and clearances. It takes its lights to have been shown as given. Equipment
// that has its own clock, or may not obey, needs `greenwise serve`. One thread at a time uses a pilot.
#ifndef GREENWISE_PILOT_H
#define GREENWISE_PILOT_H

#include <greenwise/controller.h>

// One controller, and the state of every signal, for one episode.
typedef struct gw_pilot gw_pilot;

// Takes the options of `check`, one controller other than `plan`, "ranker", "threads" and "device". Of the
// scenario it uses the network and the length of a step. A gw_decider's context must outlive the pilot.
GW_API gw_pilot *gw_pilot_create(const gw_options *options, gw_error *err);
GW_API void gw_pilot_destroy(gw_pilot *pilot);  // NULL is fine

// It lasts as long as the pilot.
GW_API const gw_description *gw_pilot_description(const gw_pilot *pilot);

// ---- Reporting. A pilot is told either of vehicles or of lanes. The next step reports any mistake. ----

// One of the vehicles now on the network, in any order. Told of all at every step, the controller gets just
// the observation of the built-in simulator.
//   lane        CityFlow's or SUMO's id for it, which may be one within a junction
//   id          any text that stays the same from step to step
//   position_m  of its front, from the start of the lane
//   length_m    0 for that of the scenario's first vehicle type
GW_API void gw_pilot_see_vehicle(gw_pilot *pilot, const char *lane, const char *id, double position_m,
                                 double speed_mps, double length_m);

// One figure of the lane with this id, for this step only. Lanes that enter no signal are passed over. NaN is
// the same as none. What is not given is estimated from the rest, as `serve` does it. A lane without
// GW_LANE_QUEUE has a failed detector, and is served in its turn.
GW_API void gw_pilot_see_lane(gw_pilot *pilot, const char *lane, gw_lane_figure figure, double value);

// ---- Stepping ----

// Takes what was reported since the last call as the traffic at `time_s`, and makes the decisions that are
// due. The first call starts the first green. Each later one is a whole number of gw_description_step_s
// later: one for the best control, and no later than any signal's until_s if the lights are to be right. A
// report or a time that is refused changes nothing, and the report is dropped. After any other failure, the
// pilot is spent.
GW_API bool gw_pilot_step(gw_pilot *pilot, double time_s, gw_error *err);

// What one signal shows from the last step on. Later versions may add fields at the end.
typedef struct gw_lights {
    int phase;  // green now, or next if `changing`
    bool changing;
    uint64_t green, yellow;  // movements; the rest are red
    uint64_t permissive;     // those of `green` that must give way
    double until_s;          // when these lights change, or a decision falls due

    // For CityFlow's set_tl_phase: the light phase of the junction's plan that lets most of `green` go, and
    // nothing else. -1 if it has none.
    int light_phase;
    const char *sumo_state;  // for TraCI's setRedYellowGreenState; NULL unless the scenario is SUMO's

    // Of the latest decision.
    bool decided;        // it was made in the last step
    bool overridden;     // the guard took another phase than the controller's
    bool fell_back;      // the controller had no valid answer, so advanced-maxpressure gave one
    const char *reason;  // in plain words; "" before the first

    int violations;  // of the service limit so far, which only steps that come too seldom can cause
} gw_lights;

// It lasts until the next step. NULL before the first, once the pilot is spent, or if there is no such
// signal.
GW_API const gw_lights *gw_pilot_lights(const gw_pilot *pilot, int signal);

// What the controller saw in the last step, until the next. NULL if it was not asked.
GW_API const gw_scene *gw_pilot_scene(const gw_pilot *pilot);

#endif
