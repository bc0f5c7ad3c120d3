// A function of your own as a controller. It sees what the built-in ones see, and is under the same guard:
// whatever it answers, clearances, minimum greens and the service limit hold.
#ifndef GREENWISE_CONTROLLER_H
#define GREENWISE_CONTROLLER_H

#include <greenwise/description.h>

// The moment of a decision: every signal's lanes, and room for the answers of those that are asked.
typedef struct gw_scene gw_scene;

// Answers for each signal that is asked. One that gets no valid answer is decided by advanced-maxpressure,
// and counted in safety.fallbacks. Returning false stops the work, which then fails with GW_CANCELLED.
// `scene` lasts only for the call.
typedef bool gw_decider(void *context, gw_scene *scene);

// Adds a controller, as the option "controller" does. `name` is for the results, and is none of greenwise's
// own. Its runs take turns, on the thread that called the command, so `decider` needs no lock.
GW_API void gw_options_add_controller(gw_options *options, const char *name, gw_decider *decider,
                                      void *context);

// ---- Looking ----

// Later versions may add figures at the ends of these two lists.
typedef enum gw_signal_figure {
    GW_SIGNAL_ASKED,        // 1 if it wants a decision now, else 0
    GW_SIGNAL_PHASE,        // green now, or next if a change is under way
    GW_SIGNAL_GREEN_S,      // how long that has been green; 0 during a change
    GW_SIGNAL_NEGLECTED_S,  // the longest that a vehicle has stood at one of its reds
} gw_signal_figure;

typedef enum gw_lane_figure {
    // The moving vehicles by time to the line at the speed limit. The next seven values are later bins: add
    // 1 for 5-10 s, and so on up to 7, for 35 s and more.
    GW_LANE_ARRIVALS,
    GW_LANE_QUEUE = 8,        // vehicles under 0.1 m/s
    GW_LANE_MOVING,           // all the others
    GW_LANE_MOVING_NEAR,      // those of them within 167 m
    GW_LANE_NEXT_ARRIVAL_S,   // the least of their times to the line; 0 if none is moving
    GW_LANE_DEPARTED,         // vehicles that have left the lane since the start
    GW_LANE_LONGEST_WAIT_S,   // the longest current stop
    GW_LANE_EXIT_QUEUE,       // on the road that it leads to
    GW_LANE_EXIT_MEAN_QUEUE,  // the same per lane
    GW_LANE_EXIT_ROOM_M,      // behind that queue
    GW_LANE_UPSTREAM,         // vehicles at the junction upstream that are bound for its road
    GW_LANE_GREEN,            // 1 if all its movements may go, else 0
} gw_lane_figure;

// The same throughout a run.
GW_API const gw_description *gw_scene_description(const gw_scene *scene);
GW_API uint64_t gw_scene_seed(const gw_scene *scene);

// Whether a new run has begun, with perhaps another network. A controller that remembers should forget.
GW_API bool gw_scene_is_first(const gw_scene *scene);

// On the simulator's clock.
GW_API double gw_scene_time_s(const gw_scene *scene);

// NaN if an index is out of range.
GW_API double gw_scene_signal(const gw_scene *scene, int signal, gw_signal_figure figure);
GW_API double gw_scene_lane(const gw_scene *scene, int signal, int lane, gw_lane_figure figure);

// All of a signal's lanes at once, as a neural network wants them. Fills figures[figure_count, lane_count]
// with the first of the gw_lane_figure, and zeros where the signal has no such lane. False if there is no
// such signal, or it has more lanes than that, or there are fewer figures.
GW_API bool gw_scene_read_lanes(const gw_scene *scene, int signal, double *figures, int figure_count,
                                int lane_count);

// ---- Answering. `reason` is copied for decisions.jsonl and the report, and may be NULL. ----

// False, and no answer, if the signal is not asked or has no such phase.
GW_API bool gw_scene_choose(gw_scene *scene, int signal, int phase, const char *reason);

// Chooses the first of the highest of scores[count], one for each phase. If the guard must overrule that, it
// takes the best that it may. -INFINITY puts a phase last. False, and no answer, if `count` is wrong, no
// score is finite, or one is NaN or +INFINITY.
GW_API bool gw_scene_score(gw_scene *scene, int signal, const double *scores, int count, const char *reason);

#endif
