#include "api/description.h"

#include <stdlib.h>

#include "api/results.h"

typedef struct described_signal {
    gw_signal_info info;
    gw_lane_info *lanes;
    gw_movement_info *movements;
    gw_phase_info *phases;
} described_signal;

struct gw_description {
    int signal_count;
    double step_s;
    described_signal *signals;
    gw_arena arena;
    gw_job job;  // these two are empty if the layout is another's
    gw_site site;
};

static void describe_signal(described_signal *to, const gw_signal *signal, const gw_network *network) {
    to->info = (gw_signal_info){signal->name,        signal->lane_count,   signal->movement_count,
                                signal->phase_count, signal->position.x_m, signal->position.y_m};
    for (int l = 0; l < signal->lane_count; l++) {
        const gw_signal_lane *own = &signal->lanes[l];
        const gw_lane *lane = &network->lanes[own->network_lane];
        to->lanes[l] =
            (gw_lane_info){own->name,      lane->name,          own->movements,
                           lane->length_m, lane->max_speed_mps, signal->approaches[own->approach].neighbour};
    }
    for (int m = 0; m < signal->movement_count; m++) {
        const gw_signal_movement *own = &signal->movements[m];
        int road = own->network_exit_road;
        to->movements[m] =
            (gw_movement_info){own->name, road == GW_NONE ? NULL : network->roads[road].name, own->lanes};
    }
    for (int p = 0; p < signal->phase_count; p++) {
        const gw_phase *own = &signal->phases[p];
        to->phases[p] = (gw_phase_info){own->name,        own->green,    own->lanes,    own->light_phase,
                                        own->min_green_s, own->yellow_s, own->all_red_s};
    }
}

static bool describe(gw_description *description, const gw_layout *layout, gw_error *err) {
    gw_arena *arena = &description->arena;
    description->signal_count = layout->signal_count;
    description->step_s = layout->step_s;
    description->signals = gw_arena_alloc(arena, layout->signal_count, sizeof(described_signal), err);
    for (int s = 0; !arena->failed && s < layout->signal_count; s++) {
        const gw_signal *signal = &layout->signals[s];
        described_signal *to = &description->signals[s];
        to->lanes = gw_arena_alloc(arena, signal->lane_count, sizeof *to->lanes, err);
        to->movements = gw_arena_alloc(arena, signal->movement_count, sizeof *to->movements, err);
        to->phases = gw_arena_alloc(arena, signal->phase_count, sizeof *to->phases, err);
        if (!arena->failed) describe_signal(to, signal, layout->network);
    }
    return !arena->failed;
}

gw_description *gw_description_of(const gw_layout *layout, gw_error *err) {
    gw_description *description = gw_alloc(1, sizeof *description, err);
    if (!description || describe(description, layout, err)) return description;
    gw_description_destroy(description);
    return NULL;
}

gw_description *gw_describe(const gw_options *options, gw_error *err) {
    gw_description *description = gw_alloc(1, sizeof *description, err);
    if (!description) return NULL;
    gw_job *job = &description->job;
    gw_scenario_def def;
    if (gw_job_read(job, options, GW_CHECK_TAKES, "describe", err) && gw_job_one_scenario(job, &def, err) &&
        gw_site_load(&description->site, &def, &job->protocol, err) &&
        describe(description, description->site.layout, err))
        return description;
    gw_description_destroy(description);
    return NULL;
}

void gw_description_destroy(gw_description *description) {
    if (!description) return;
    gw_arena_free(&description->arena);
    gw_site_free(&description->site);
    gw_job_free(&description->job);
    free(description);
}

int gw_description_signal_count(const gw_description *description) {
    return description->signal_count;
}

double gw_description_step_s(const gw_description *description) {
    return description->step_s;
}

static bool is_below(int index, int count) {
    return index >= 0 && index < count;
}

const gw_signal_info *gw_description_signal(const gw_description *description, int signal) {
    return is_below(signal, description->signal_count) ? &description->signals[signal].info : NULL;
}

const gw_lane_info *gw_description_lane(const gw_description *description, int signal, int lane) {
    const gw_signal_info *info = gw_description_signal(description, signal);
    return info && is_below(lane, info->lane_count) ? &description->signals[signal].lanes[lane] : NULL;
}

const gw_movement_info *gw_description_movement(const gw_description *description, int signal, int movement) {
    const gw_signal_info *info = gw_description_signal(description, signal);
    return info && is_below(movement, info->movement_count)
               ? &description->signals[signal].movements[movement]
               : NULL;
}

const gw_phase_info *gw_description_phase(const gw_description *description, int signal, int phase) {
    const gw_signal_info *info = gw_description_signal(description, signal);
    return info && is_below(phase, info->phase_count) ? &description->signals[signal].phases[phase] : NULL;
}
