#include "control/webster/plan.h"

#include <math.h>

#include "signal/sequencer.h"

static const double MAX_CORRECTION = 0.3;  // of a green, while a signal gets back in step
static const double MIN_EFFECTIVE_GREEN_S = 0.1;

double gw_webster_cycle_s(double lost_s, double flow_ratio_sum) {
    return flow_ratio_sum < 1 ? (1.5 * lost_s + 5) / (1 - flow_ratio_sum) : INFINITY;
}

static void give_minimums(gw_timing_plan *plan) {
    for (int i = 0; i < plan->stages.count; i++) plan->timings[i].green_s = plan->timings[i].min_green_s;
    plan->cycle_s = plan->min_cycle_s;
}

static void set_starts(gw_timing_plan *plan) {
    for (int i = 1; i < plan->stages.count; i++) {
        const gw_stage_timing *before = &plan->timings[i - 1];
        plan->timings[i].start_s = before->start_s + before->green_s + plan->timings[i].clearance_s;
    }
}

void gw_webster_start(gw_timing_plan *plan, const gw_layout *layout, int signal) {
    *plan = (gw_timing_plan){.signal = &layout->signals[signal],
                             .trusts_arrows_only = layout->network->isolated,
                             .leader = GW_NONE};
    gw_timing timing = gw_signal_timing(plan->signal, layout);
    plan->stages = gw_find_stages(plan->signal);
    plan->slot_s = timing.decision * layout->step_s;
    for (int i = 0, count = plan->stages.count; i < count; i++) {
        gw_sequencer before = {.phase = plan->stages.phases[(i + count - 1) % count]};
        gw_sequencer change =
            gw_sequencer_choose(&before, plan->stages.phases[i], plan->signal, layout, &timing);
        plan->timings[i].clearance_s = change.green_step * layout->step_s;
        if (layout->network->isolated)
            plan->timings[(i + count - 1) % count].run_on_s = change.yellow_step * layout->step_s;
        plan->timings[i].min_green_s = (change.ask_step - change.green_step) * layout->step_s;
        plan->min_cycle_s += change.ask_step * layout->step_s;
    }
    give_minimums(plan);
    set_starts(plan);
}

// ---- Flow ratios ----

// The stages in which a lane flows whatever its first vehicle wants.
static gw_set stages_clearing(const gw_timing_plan *plan, int lane) {
    gw_set stages = 0, with_priority = 0,
           movements = plan->signal->lanes[lane].movements & ~plan->signal->unserved;
    for (int i = 0; i < plan->stages.count; i++) {
        if (!(movements & ~plan->signal->phases[plan->stages.phases[i]].green)) stages |= gw_set_of(i);
        if (gw_lane_service(plan->signal, plan->stages.phases[i], lane) == GW_SERVICE_PROTECTED)
            with_priority |= gw_set_of(i);
    }
    return plan->trusts_arrows_only && with_priority ? with_priority : stages;
}

// A lane that no stage clears needs time from each, in proportion to the movements served.
static void load_split_lane(gw_timing_plan *plan, int lane, double ratio) {
    gw_set movements = plan->signal->lanes[lane].movements;
    for (int i = 0; i < plan->stages.count; i++) {
        gw_set served = movements & plan->signal->phases[plan->stages.phases[i]].movements;
        plan->timings[i].flow_ratio =
            fmax(plan->timings[i].flow_ratio, ratio * gw_set_size(served) / gw_set_size(movements));
    }
}

// What the lane's stages do not yet give it is asked of the busiest of them.
static void load_lane(gw_timing_plan *plan, gw_set stages, double ratio) {
    gw_stage_timing *busiest = &plan->timings[gw_set_next(stages, 0)];
    GW_EACH(i, stages) {
        ratio -= plan->timings[i].flow_ratio;
        if (plan->timings[i].flow_ratio > busiest->flow_ratio) busiest = &plan->timings[i];
    }
    busiest->flow_ratio += fmax(ratio, 0);
}

void gw_webster_load(gw_timing_plan *plan, const double *flows_vph, const gw_webster_def *def) {
    for (int i = 0; i < plan->stages.count; i++) plan->timings[i].flow_ratio = 0;
    for (int choices = 0; choices < plan->stages.count; choices++) {  // lanes with the least choice first
        for (int l = 0; l < plan->signal->lane_count; l++) {
            gw_set stages = stages_clearing(plan, l);
            if (gw_set_size(stages) != choices) continue;
            if (stages)
                load_lane(plan, stages, flows_vph[l] / def->saturation_vph);
            else
                load_split_lane(plan, l, flows_vph[l] / def->saturation_vph);
        }
    }
}

// ---- Cycle and splits ----

static double saturation(const gw_timing_plan *plan, int stage, const gw_webster_def *def) {
    const gw_stage_timing *timing = &plan->timings[stage];
    return timing->flow_ratio * plan->cycle_s /
           fmax(timing->green_s + timing->run_on_s - def->startup_lost_s, MIN_EFFECTIVE_GREEN_S);
}

static int most_saturated(const gw_timing_plan *plan, const gw_webster_def *def) {
    int worst = 0;
    for (int i = 1; i < plan->stages.count; i++) {
        if (saturation(plan, i, def) > saturation(plan, worst, def)) worst = i;
    }
    return worst;
}

// Webster's splits make the stages equally saturated. Giving each slot to the most saturated stage comes as
// near to that as whole slots and minimum greens allow.
static void lengthen(gw_timing_plan *plan, double by_s, const gw_webster_def *def) {
    plan->timings[most_saturated(plan, def)].green_s += by_s;
    plan->cycle_s += by_s;
}

static double optimum_cycle_s(const gw_timing_plan *plan, const gw_webster_def *def) {
    double lost_s = 0, ratio_sum = 0;
    for (int i = 0; i < plan->stages.count; i++) {
        lost_s += plan->timings[i].clearance_s - plan->timings[i].run_on_s + def->startup_lost_s;
        ratio_sum += plan->timings[i].flow_ratio;
    }
    return gw_webster_cycle_s(lost_s, ratio_sum);
}

double gw_webster_best_cycle_s(const gw_timing_plan *plan, const gw_webster_def *def) {
    gw_timing_plan trial = *plan;
    give_minimums(&trial);
    int spare_slots = gw_steps_within(def->max_cycle_s - plan->min_cycle_s, plan->slot_s);
    double optimum_s = optimum_cycle_s(plan, def);
    for (; spare_slots > 0 && trial.cycle_s + plan->slot_s / 2 < optimum_s; spare_slots--)
        lengthen(&trial, plan->slot_s, def);

    // Minimum greens can leave a stage overloaded at the optimum.
    double best_s = trial.cycle_s, least = saturation(&trial, most_saturated(&trial, def), def);
    for (; spare_slots > 0 && least > def->max_saturation; spare_slots--) {
        lengthen(&trial, plan->slot_s, def);
        double worst = saturation(&trial, most_saturated(&trial, def), def);
        if (worst >= least) continue;
        least = worst;
        best_s = trial.cycle_s;
    }
    return best_s;
}

void gw_webster_split(gw_timing_plan *plan, double cycle_s, const gw_webster_def *def) {
    give_minimums(plan);
    for (int slots = gw_steps_within(cycle_s - plan->cycle_s, plan->slot_s); slots > 0; slots--)
        lengthen(plan, plan->slot_s, def);
    lengthen(plan, cycle_s - plan->cycle_s, def);  // a neighbour's cycle may leave part of a slot
    set_starts(plan);
}

// ---- Running it ----

double gw_webster_green_s(const gw_timing_plan *plan, int stage, double began_s) {
    const gw_stage_timing *timing = &plan->timings[stage];
    double early_s = remainder(plan->origin_s + timing->start_s - began_s, plan->cycle_s);
    // A signal too late to catch up within a cycle waits for the next one instead.
    if (-early_s > plan->cycle_s - plan->min_cycle_s + plan->slot_s / 2) early_s += plan->cycle_s;
    double limit_s = fmax(MAX_CORRECTION * timing->green_s, plan->slot_s);
    double green_s = timing->green_s + fmax(-limit_s, fmin(early_s, limit_s));
    return timing->min_green_s +
           fmax(0, round((green_s - timing->min_green_s) / plan->slot_s)) * plan->slot_s;
}
