#include <math.h>

#include "base/file.h"
#include "base/json.h"
#include "base/unicode.h"
#include "report/diagnosis.h"
#include "report/summary.h"

// json_pack fails on a NULL part, so one check at the top covers every allocation.

static json_t *number_json(double number) {
    return isfinite(number) ? json_real(number + 0.0) : json_null();  // the sum turns -0 into 0
}

static json_t *figure_json(gw_interval figure) {
    return json_pack("{so so so}", "value", number_json(figure.value), "low", number_json(figure.low), "high",
                     number_json(figure.high));
}

static json_t *fit_json(const gw_fit *fit) {
    json_t *bins = json_array();
    for (const gw_bin *bin = fit->bins; bin < fit->bins + fit->bin_count; bin++) {
        bins = gw_json_append(bins, json_pack("{si so so so}", "pairs", bin->count, "predicted",
                                              number_json(bin->predicted), "realised",
                                              number_json(bin->realised), "bias", figure_json(bin->bias)));
    }
    const gw_interval *at = fit->figures;
    return json_pack("{si so so so so so so so so}", "pairs", fit->pair_count, "bias",
                     figure_json(at[GW_BIAS]), "mae", figure_json(at[GW_MAE]), "rmse",
                     figure_json(at[GW_RMSE]), "r_squared", figure_json(at[GW_R_SQUARED]), "rank_correlation",
                     figure_json(at[GW_RANK_CORRELATION]), "slope", figure_json(at[GW_SLOPE]), "intercept",
                     figure_json(at[GW_INTERCEPT]), "bins", bins);
}

static json_t *choices_json(const gw_accuracy *accuracy) {
    const gw_interval *at = accuracy->choices;
    return json_pack("{si so so so so so}", "trials", accuracy->choice_count, "rank_correlation",
                     figure_json(at[GW_PHASE_CORRELATION]), "best_share", figure_json(at[GW_BEST_SHARE]),
                     "regret", figure_json(at[GW_REGRET]), "random_best_share",
                     figure_json(at[GW_RANDOM_BEST_SHARE]), "random_regret",
                     figure_json(at[GW_RANDOM_REGRET]));
}

static json_t *trials_json(const gw_trials *trials) {
    const gw_accuracy *accuracy = &trials->accuracy;
    return json_pack("{ss so so sf sI si si so so so}", "cost",
                     trials->returns.cost == GW_COST_DELAY ? "delay" : "queue", "discount_s",
                     number_json(trials->returns.discount_s), "steady_cost",
                     number_json(trials->returns.steady_cost), "horizon_s", trials->horizon_s, "eligible",
                     (json_int_t)trials->sample.offered, "trials", trials->sample.count, "blocks",
                     trials->block_count, "values", fit_json(&accuracy->fits[GW_VALUES]), "differences",
                     fit_json(&accuracy->fits[GW_DIFFERENCES]), "choices", choices_json(accuracy));
}

static json_t *rate_json(const gw_change_rate *rate) {
    return json_pack("{si si si so}", "removals", rate->removals, "changed", rate->changed, "invalid",
                     rate->invalid, "share", figure_json(rate->share));
}

static json_t *causes_json(const gw_removals *removals) {
    json_t *causes = json_object();
    for (gw_cause cause = GW_CAUSE_NONE + 1; cause < GW_CAUSE_COUNT; cause++) {
        if (json_object_set_new(causes, gw_cause_names[cause], rate_json(&removals->by_cause[cause])) == 0)
            continue;
        json_decref(causes);
        return NULL;
    }
    return causes;
}

static json_t *removals_json(const gw_removals *removals) {
    return json_pack("{sI si so so s{so so}}", "eligible", (json_int_t)removals->sample.offered, "blocks",
                     removals->block_count, "overall", rate_json(&removals->overall), "causes",
                     causes_json(removals), "control", "named", rate_json(&removals->control[GW_NAMED]),
                     "unnamed", rate_json(&removals->control[GW_UNNAMED]));
}

json_t *gw_diagnosis_json(const gw_diagnosis *diagnosis, const gw_comparison *comparison, gw_error *err) {
    json_t *summary = gw_comparison_json(comparison, err);
    bool ok = summary && gw_json_set(json_object_get(summary, "timing"), "diagnose_s",
                                     json_real(diagnosis->examine_s), err);
    for (int i = 0; ok && i < diagnosis->study->run_count; i++) {
        const gw_examination *examination = &diagnosis->examinations[i];
        json_t *result = json_array_get(json_object_get(summary, "results"), i);
        ok = gw_json_set(json_object_get(result, "settings"), GW_DIAGNOSE_SECTION,
                         gw_settings_json(&diagnosis->def, gw_diagnose_settings), err) &&
             (examination->of_language
                  ? gw_json_set(result, "cause_removal", removals_json(&examination->removals), err)
                  : gw_json_set(result, "returns", trials_json(&examination->trials), err));
    }
    if (ok) return summary;
    json_decref(summary);
    return NULL;
}

// ---- The samples ----

static json_t *trial_json(const gw_trial *trial, const gw_signal *signal) {
    json_t *phases = json_array();
    GW_EACH(p, trial->tried) {
        phases = gw_json_append(phases, json_pack("{ss so so}", "phase", signal->phases[p].name, "predicted",
                                                  number_json(trial->predicted[p]), "realised",
                                                  number_json(trial->realised[p])));
    }
    return json_pack("{so}", "phases", phases);
}

static json_t *answer_json(const gw_removal *removal, gw_removed kind, const gw_signal *signal) {
    if (removal->causes[kind] == GW_CAUSE_NONE) return json_null();
    int answer = removal->answers[kind];
    return json_pack("{ss ss?}", "cause", gw_cause_names[removal->causes[kind]], "phase",
                     answer == GW_NONE ? NULL : signal->phases[answer].name);
}

static json_t *removal_json(const gw_removal *removal, const gw_signal *signal) {
    return json_pack("{ss so so}", "phase", signal->phases[removal->claim.phase].name, "named",
                     answer_json(removal, GW_NAMED, signal), "unnamed",
                     answer_json(removal, GW_UNNAMED, signal));
}

static bool write_samples(gw_file_writer *file, const gw_diagnosis *diagnosis, const gw_run *run,
                          gw_error *err) {
    const gw_site *site = &diagnosis->study->sites[run->scenario];
    const gw_examination *examination = &diagnosis->examinations[run->index];
    const gw_sample *sample =
        examination->of_language ? &examination->removals.sample : &examination->trials.sample;
    bool ok = true;
    for (int i = 0; ok && i < sample->count; i++) {
        const gw_moment *moment = gw_sample_at(sample, i);
        const gw_signal *signal = &site->layout->signals[moment->signal];
        json_t *line =
            json_pack("{so so sf so}", "scenario", gw_json_name(site->scenario->name), "controller",
                      gw_json_name(diagnosis->study->def.controllers[run->controller]), "time_s",
                      moment->time_s, "junction", gw_json_name(signal->name));
        json_t *found = examination->of_language ? removal_json((const gw_removal *)moment, signal)
                                                 : trial_json((const gw_trial *)moment, signal);
        ok = (json_object_update_new(line, found) == 0 || gw_json_built(NULL, err)) &&
             (json_dumpf(line, file->stream, GW_JSON_LINE) == 0 ||
              gw_file_fail(file->path.text, "write", err)) &&
             gw_file_append(file, "\n", 1, err);
        json_decref(line);
    }
    return ok;
}

bool gw_diagnosis_write(const gw_diagnosis *diagnosis, const json_t *summary, const char *folder,
                        gw_error *err) {
    gw_path samples_path, summary_path;
    gw_file_writer file = {0};
    bool ok = gw_path_join(&samples_path, folder, "samples.jsonl", err) &&
              gw_path_join(&summary_path, folder, "summary.json", err) &&
              gw_file_begin(&file, samples_path.text, err);
    for (int i = 0; ok && i < diagnosis->study->run_count; i++)
        ok = write_samples(&file, diagnosis, &diagnosis->study->runs[i], err);
    ok = ok && gw_file_commit(&file, err);
    gw_file_abandon(&file);
    if (!ok) return false;
    if (gw_json_write(summary_path.text, summary, err)) return true;
    (void)remove(samples_path.text);  // left alone, it would make the folder refuse a second try
    return false;
}
