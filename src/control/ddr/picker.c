#include "control/ddr/picker.h"

#include <stdlib.h>

bool gw_ddr_picker_init(gw_ddr_picker *picker, const gw_ddr_model *model, const gw_layout *layout,
                        gw_error *err) {
    *picker = (gw_ddr_picker){.model = model,
                              .junctions = gw_alloc(layout->signal_count, sizeof *picker->junctions, err),
                              .histories = gw_alloc(layout->signal_count, sizeof *picker->histories, err)};
    if (!picker->junctions || !picker->histories) return false;
    for (int s = 0; s < layout->signal_count; s++)
        picker->junctions[s] = gw_ddr_junction_of(&layout->signals[s]);
    return gw_ddr_pass_init(&picker->pass, model->history, layout->max_lane_count, err);
}

void gw_ddr_picker_free(gw_ddr_picker *picker) {
    gw_ddr_pass_free(&picker->pass);
    free(picker->junctions);
    free(picker->histories);
}

static const gw_ddr_counts *latest(const gw_ddr_history *history) {
    return &history->counts[history->length - 1];
}

const gw_ddr_counts *gw_ddr_picker_watch(gw_ddr_picker *picker, const gw_observation *observation,
                                         int signal) {
    gw_ddr_counts counts = gw_ddr_count(&picker->junctions[signal], &observation->signals[signal]);
    gw_ddr_history_add(&picker->histories[signal], &counts, picker->model->history);
    return latest(&picker->histories[signal]);
}

// Names the lane of a phase that has most to release.
static void explain_lane(gw_text *reason, const gw_signal *signal, const gw_ddr_junction *junction,
                         const gw_ddr_counts *counts, int phase) {
    const char *name = NULL;
    int fullest = 0, at = 0;
    double most = 0;
    GW_EACH(l, junction->watched) {
        double claim = gw_ddr_lane_release(counts, at);
        if (gw_set_has(junction->served[phase], at) && claim > most) {
            name = signal->lanes[l].name;
            fullest = at;
            most = claim;
        }
        at++;
    }
    if (name) {
        gw_text_addf(reason, " for %s, which has %d in view and %d of them queued.", name,
                     counts->present[fullest], counts->queued[fullest]);
    } else {
        gw_text_add(reason, ", with no vehicle in view on its lanes.");
    }
}

static void explain_pick(gw_decision *decision, const gw_signal *signal, const gw_ddr_junction *junction,
                         const gw_ddr_counts *counts) {
    int best = decision->phase;
    int second = gw_best_phase(decision->scores, gw_set_below(signal->phase_count) & ~gw_set_of(best));
    gw_text_addf(&decision->reason, "%s gets the green", signal->phases[best].name);
    explain_lane(&decision->reason, signal, junction, counts, best);
    gw_text_addf(&decision->reason,
                 " It would release about %.1f in all; the network's next choice, %s, about %.1f.",
                 gw_ddr_release(junction, counts, best), signal->phases[second].name,
                 gw_ddr_release(junction, counts, second));
}

void gw_ddr_picker_decide(gw_ddr_picker *picker, gw_decision *decision, const gw_observation *observation,
                          int signal, bool explain) {
    const gw_ddr_junction *junction = &picker->junctions[signal];
    const gw_ddr_history *history = &picker->histories[signal];
    gw_ddr_score(decision->scores, &picker->pass, &picker->model->weights, junction, history);
    bool cautioned = gw_decide_cautiously(decision, &picker->model->cautions, observation, signal, explain);
    if (explain && !cautioned && decision->phase != GW_NONE)
        explain_pick(decision, &observation->layout->signals[signal], junction, latest(history));
}
