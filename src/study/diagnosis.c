#include "study/diagnosis.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/suggest.h"
#include "control/colight/model.h"
#include "control/critic/model.h"

static bool is_named(const char *spec, const char *name) {
    return strcspn(spec, ":") == strlen(name) && strncmp(spec, name, strlen(name)) == 0;
}

static bool is_language_model(const char *spec) {
    return is_named(spec, "dglight") || is_named(spec, "oracletsc");
}

static bool check_controllers(const gw_study_def *def, gw_error *err) {
    static const char choices[] = "critic[:MODEL], colight:MODEL, dglight[:MODEL], oracletsc[:MODEL]";
    if (def->controller_count == 0)
        return gw_fail(err, GW_BAD_USAGE, "--controller is missing; choose from %s", choices);
    for (int c = 0; c < def->controller_count; c++) {
        const char *spec = def->controllers[c];
        if (!is_named(spec, GW_CRITIC_METHOD) && !is_named(spec, GW_COLIGHT_METHOD) &&
            !is_language_model(spec))
            return gw_fail(err, GW_BAD_USAGE, "controller \"%s\" cannot be diagnosed%s; choose from %s", spec,
                           gw_suggest(spec, choices).text, choices);
    }
    return true;
}

static bool prepare(gw_diagnosis *diagnosis, const gw_study_def *def, gw_error *err) {
    diagnosis->def = gw_default_diagnose_def();
    if (!check_controllers(def, err) ||
        !gw_settings_read(&diagnosis->def, gw_diagnose_settings, def->config, GW_DIAGNOSE_SECTION, err))
        return false;
    const gw_study *study = diagnosis->study = gw_study_create(def, err);
    if (!study) return false;
    diagnosis->examinations = gw_alloc(study->run_count, sizeof(gw_examination), err);
    bool ok = diagnosis->examinations != NULL;
    for (int i = 0; ok && i < study->run_count; i++) {
        gw_examination *examination = &diagnosis->examinations[i];
        gw_run *run = &study->runs[i];
        examination->of_language = is_language_model(run->kind->name);
        ok = examination->of_language
                 ? gw_removals_init(&examination->removals, study->sites[run->scenario].layout, run->seed,
                                    &diagnosis->def, err)
                 : gw_trials_init(&examination->trials, study, run, &diagnosis->def, err);
        run->track_queues = !examination->of_language && examination->trials.returns.cost == GW_COST_QUEUE;
    }
    return ok;
}

gw_diagnosis *gw_diagnosis_create(const gw_study_def *def, gw_error *err) {
    gw_diagnosis *diagnosis = gw_alloc(1, sizeof *diagnosis, err);
    if (diagnosis && prepare(diagnosis, def, err)) return diagnosis;
    gw_diagnosis_destroy(diagnosis);
    return NULL;
}

void gw_diagnosis_destroy(gw_diagnosis *diagnosis) {
    if (!diagnosis) return;
    for (int i = 0; diagnosis->examinations && i < diagnosis->study->run_count; i++) {
        gw_trials_free(&diagnosis->examinations[i].trials);
        gw_removals_free(&diagnosis->examinations[i].removals);
    }
    free(diagnosis->examinations);
    gw_study_destroy(diagnosis->study);
    free(diagnosis);
}

static bool begin(void *context, const gw_run *run, gw_episode_listener *listener, gw_error *err) {
    (void)err;
    gw_examination *examination = &((gw_diagnosis *)context)->examinations[run->index];
    *listener = examination->of_language ? gw_removals_listener(&examination->removals)
                                         : gw_trials_listener(&examination->trials);
    return true;
}

static bool examine(gw_diagnosis *diagnosis, const gw_run *run, const gw_progress *progress, gw_error *err) {
    gw_examination *examination = &diagnosis->examinations[run->index];
    if (!examination->of_language)
        return gw_trials_finish(&examination->trials, diagnosis->study, run, &diagnosis->def, progress, err);
    gw_controller *controller = gw_run_controller(diagnosis->study, run, err);
    bool ok =
        controller && gw_removals_finish(&examination->removals, controller, &diagnosis->def, progress, err);
    gw_controller_destroy(controller);
    return ok;
}

bool gw_diagnosis_run(gw_diagnosis *diagnosis, gw_progress progress, gw_error *err) {
    gw_study *study = diagnosis->study;
    bool ok =
        gw_study_run(study, &(gw_study_listener){.begin = begin, .context = diagnosis, .progress = progress},
                     err) &&
        gw_study_check_monitors(study, err);
    double started_s = gw_clock_s();
    for (int i = 0; ok && i < study->run_count; i++) ok = examine(diagnosis, &study->runs[i], &progress, err);
    diagnosis->examine_s = gw_clock_s() - started_s;
    return ok;
}
