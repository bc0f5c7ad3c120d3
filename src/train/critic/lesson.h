// What one episode teaches. At a moment of decision its state is copied, the signals try another phase in
// each copy, and the model drives on for a while. All copies meet the same vehicles, so little of what
// differs between their delays is luck.
#ifndef GW_TRAIN_CRITIC_LESSON_H
#define GW_TRAIN_CRITIC_LESSON_H

#include "base/parcel.h"
#include "control/critic/model.h"
#include "train/critic/def.h"

// For one signal at one moment, in the model's units.
typedef struct gw_critic_target {
    float weight;
    float signal_cost;
    int tried_count;                         // 0 if the signal tried nothing
    uint8_t tried[GW_CRITIC_MAX_TRIED];      // phases, the model's choice first
    float phase_costs[GW_CRITIC_MAX_TRIED];  // each less the first's
} gw_critic_target;

typedef struct gw_critic_lesson {
    gw_critic_pass pass;
    int moment_count;
    gw_critic_inputs inputs;    // of one moment after another
    gw_critic_target *targets;  // [moment_count, signal_count]
    double delay_s;             // of the episode itself, which follows the model throughout
} gw_critic_lesson;

// The most memory that a lesson on this layout takes.
double gw_critic_lesson_bytes(const gw_critic_def *def, const gw_layout *layout, double duration_s);

// Runs an episode. Call gw_critic_lesson_free whether or not it succeeds; the world may be freed first.
bool gw_critic_lesson_collect(gw_critic_lesson *lesson, const gw_world *world, const gw_critic_def *def,
                              const gw_critic_model *model, gw_random *random, gw_error *err);
// A collected lesson, into a zeroed one. Only that end needs the `layout` of its world.
bool gw_critic_lesson_carry(gw_critic_lesson *lesson, const gw_layout *layout, gw_parcel *parcel,
                            gw_error *err);
void gw_critic_lesson_free(gw_critic_lesson *lesson);  // leaves it zeroed

gw_critic_inputs gw_critic_lesson_inputs(const gw_critic_lesson *lesson, int moment);
gw_critic_target *gw_critic_lesson_targets(const gw_critic_lesson *lesson, int moment);

#endif
