#include "study/trials.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "study/returns.h"

bool gw_trials_init(gw_trials *trials, const gw_study *study, const gw_run *run, const gw_diagnose_def *def,
                    gw_error *err) {
    *trials = (gw_trials){0};
    gw_controller *controller = gw_run_controller(study, run, err);
    if (!controller) return false;
    trials->returns = gw_valuer_of(controller)->predicts;
    gw_controller_destroy(controller);
    trials->horizon_s =
        ceil(fmax(-trials->returns.discount_s * log(def->tail), study->def.protocol.decision_s));
    trials->last_s = gw_run_traffic(study, run).duration_s - trials->horizon_s;
    if (trials->last_s > 0)
        return gw_sample_init(&trials->sample, def->trials, sizeof(gw_trial), run->seed, err);
    return gw_fail(err, GW_BAD_USAGE,
                   "a return of %s takes %g s to realise; give a longer --duration, or raise diagnose.tail",
                   study->def.controllers[run->controller], trials->horizon_s);
}

void gw_trials_free(gw_trials *trials) {
    free(trials->sample.items);
}

static bool on_decision(void *context, const gw_decision_record *record, gw_error *err) {
    (void)err;
    gw_trials *trials = context;
    if (!record->decision->has_scores || record->observation->time_s > trials->last_s) return true;
    gw_trial *trial = gw_sample_offer(&trials->sample, record);
    if (trial) memcpy(trial->predicted, record->decision->scores, sizeof trial->predicted);
    return true;
}

gw_episode_listener gw_trials_listener(gw_trials *trials) {
    return (gw_episode_listener){.on_decision = on_decision, .context = trials};
}

// ---- Trying the phases ----

typedef struct work {
    gw_trials *trials;
    const gw_study *study;
    const gw_run *run;
    const gw_progress *progress;
    atomic_int next;  // trials are handed out in order of time, so each thread's episode only moves on
    int done;
} work;

static bool try_phases(gw_trial *trial, gw_rollout *rollout, const gw_layout *layout, gw_error *err) {
    int signal = trial->moment.signal;
    if (!gw_rollout_seek(rollout, trial->moment.time_s, err)) return false;
    for (int p = 0; p < layout->signals[signal].phase_count; p++) {
        if (!gw_rollout_try(rollout, signal, p, &trial->realised[p], err)) return false;
        if (!isnan(trial->realised[p])) trial->tried |= gw_set_of(p);
    }
    return true;
}

static bool take_trials(work *shared, gw_error *err) {
    const gw_site *site = &shared->study->sites[shared->run->scenario];
    const gw_sample *sample = &shared->trials->sample;
    gw_rollout_def def = {.scenario = site->scenario,
                          .layout = site->layout,
                          .traffic = gw_run_traffic(shared->study, shared->run),
                          .controller = gw_run_controller(shared->study, shared->run, err),
                          .returns = shared->trials->returns,
                          .horizon_s = shared->trials->horizon_s};
    gw_rollout *rollout = def.controller ? gw_rollout_create(&def, err) : NULL;
    bool ok = rollout != NULL;
    for (int t = shared->next++; ok && t < sample->count; t = shared->next++) {
        ok = try_phases((gw_trial *)sample->items + t, rollout, site->layout, err);
#pragma omp critical(gw_trials)
        gw_progress_report(shared->progress, "trying phases", ++shared->done, sample->count,
                           site->scenario->name);
    }
    gw_rollout_destroy(rollout);
    gw_controller_destroy(def.controller);
    return ok;
}

static bool take_all_trials(work *shared, gw_error *err) {
    int count = shared->trials->sample.count;
    bool ok = true;
    if (count == 0) return true;
#pragma omp parallel num_threads((int)fmin(shared->study->def.threads, count))
    {
        gw_error own_err;
        if (!take_trials(shared, &own_err)) {
            shared->next = count;
#pragma omp critical(gw_trials)
            {
                ok = false;
                *err = own_err;
            }
        }
    }
    return ok;
}

bool gw_trials_finish(gw_trials *trials, const gw_study *study, const gw_run *run, const gw_diagnose_def *def,
                      const gw_progress *progress, gw_error *err) {
    gw_sample *sample = &trials->sample;
    gw_sample_sort(sample);
    // Trials less than a horizon apart share vehicles.
    trials->block_count = gw_sample_blocks(sample, fmax(def->block_s, trials->horizon_s));
    work shared = {.trials = trials, .study = study, .run = run, .progress = progress};
    return take_all_trials(&shared, err) &&
           gw_accuracy_measure(&trials->accuracy, sample->items, sample->count, trials->block_count,
                               def->bins, err);
}
