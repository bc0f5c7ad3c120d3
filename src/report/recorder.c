#include "report/recorder.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/json.h"
#include "report/decision_log.h"
#include "report/events/log.h"
#include "report/example.h"
#include "report/html/study_page.h"
#include "report/trip_table.h"

// What listens to one run.
typedef struct channel {
    const gw_run *run;
    gw_event_log *events;  // or NULL
    gw_decision_log *log;  // or NULL
    gw_example *example;   // or NULL
    gw_study_page *page;   // or NULL
    gw_step_listener page_listener;
} channel;

struct gw_recorder {
    const gw_study *study;
    gw_folder_lock lock;
    const char *folder;
    gw_path summary_path;
    gw_decision_log *log;
    gw_study_page *page;
    bool keep_example;
    gw_event_log *events;  // or NULL
    gw_trip_table *trips;  // or NULL
    gw_example *examples;  // [controller_count]
    channel *channels;     // [run_count]
};

static bool open_folder(gw_recorder *recorder, const char *folder, gw_error *err) {
    bool writes = gw_ranks_lead(recorder->study->def.ranks);
    if ((writes && !gw_folder_claim(&recorder->lock, folder, false, err)) ||
        !gw_path_join(&recorder->summary_path, folder, "summary.json", err)) {
        return false;
    }
    recorder->folder = folder;
    recorder->page = gw_study_page_create(recorder->study, err);
    if (!recorder->page) return false;
    recorder->log = gw_decision_log_create(recorder->study, writes ? folder : NULL, err);
    return recorder->log != NULL;
}

gw_recorder *gw_recorder_create(const gw_study *study, const char *folder, bool keep_example, gw_error *err) {
    gw_recorder *recorder = gw_alloc(1, sizeof *recorder, err);
    if (!recorder) return NULL;
    recorder->study = study;
    recorder->keep_example = keep_example;
    recorder->examples = gw_alloc((size_t)study->def.controller_count, sizeof(gw_example), err);
    recorder->channels = gw_alloc((size_t)study->run_count, sizeof(channel), err);
    if (recorder->examples && recorder->channels && (!folder || open_folder(recorder, folder, err)))
        return recorder;
    gw_recorder_destroy(recorder);
    return NULL;
}

bool gw_recorder_log_events(gw_recorder *recorder, gw_error *err) {
    if (!recorder->folder) return true;
    recorder->trips = gw_trip_table_create(recorder->study, recorder->folder, err);
    return recorder->trips && gw_event_log_create(&recorder->events, recorder->study, recorder->folder, err);
}

void gw_recorder_destroy(gw_recorder *recorder) {
    if (!recorder) return;
    gw_event_log_destroy(recorder->events);
    gw_trip_table_destroy(recorder->trips);
    gw_decision_log_destroy(recorder->log);
    gw_study_page_destroy(recorder->page);
    gw_folder_release(&recorder->lock);
    for (int c = 0; recorder->examples && c < recorder->study->def.controller_count; c++) {
        gw_text_free(&recorder->examples[c].text);
    }
    free(recorder->examples);
    free(recorder->channels);
    free(recorder);
}

static bool on_decision(void *context, const gw_decision_record *record, gw_error *err) {
    const channel *heard = context;
    if (heard->events) gw_event_log_note(heard->events, record);
    if (heard->example) gw_example_consider(heard->example, record);
    if (heard->page) gw_study_page_add_decision(heard->page, heard->run, record);
    return !heard->log || gw_decision_log_add(heard->log, heard->run, record, err);
}

static bool on_step(void *context, const gw_step_record *record, gw_error *err) {
    const channel *heard = context;
    return gw_study_page_add_step(heard->page, heard->run, record, err);
}

static bool begin_page(channel *heard, gw_episode_listener *listener, gw_error *err) {
    heard->page_listener = (gw_step_listener){
        .on_step = on_step, .context = heard, .tracks = GW_TRACK_LOSSES, .next = listener->step_listener};
    listener->step_listener = &heard->page_listener;
    return gw_study_page_begin(heard->page, heard->run, err);
}

static gw_example *example_of(const gw_recorder *recorder, const gw_run *run) {
    bool gives_example = recorder->keep_example && run == gw_study_runs(recorder->study, 0, run->controller);
    return gives_example ? &recorder->examples[run->controller] : NULL;
}

static bool begin(void *context, const gw_run *run, gw_episode_listener *listener, gw_error *err) {
    gw_recorder *recorder = context;
    channel *heard = &recorder->channels[run->index];
    *heard = (channel){.run = run,
                       .events = recorder->events,
                       .log = recorder->log,
                       .example = example_of(recorder, run),
                       .page = recorder->page};
    if (heard->log || heard->example)
        *listener = (gw_episode_listener){.on_decision = on_decision, .context = heard};
    if (heard->events) gw_event_log_listen(heard->events, listener);
    if (recorder->trips) gw_trip_table_listen(recorder->trips, listener);
    return !heard->log || (gw_decision_log_begin(heard->log, run, err) && begin_page(heard, listener, err));
}

static bool end(void *context, const gw_run *run, gw_error *err) {
    const gw_recorder *recorder = context;
    return !recorder->log ||
           (gw_decision_log_end(recorder->log, run, err) && gw_study_page_end(recorder->page, run, err));
}

static bool carry(void *context, const gw_run *run, gw_parcel *parcel, gw_error *err) {
    const gw_recorder *recorder = context;
    gw_example *example = example_of(recorder, run);
    if (example) {
        gw_parcel_text(parcel, &example->text);
        GW_PARCEL_VALUE(parcel, example->uses_language);
    }
    return !recorder->log || (gw_decision_log_carry(recorder->log, run, parcel, err) &&
                              gw_study_page_carry(recorder->page, run, parcel, err));
}

gw_study_listener gw_recorder_listener(gw_recorder *recorder) {
    return (gw_study_listener){.begin = begin, .end = end, .carry = carry, .context = recorder};
}

bool gw_recorder_commit(gw_recorder *recorder, json_t *summary, gw_error *err) {
    if (!recorder->log) return true;
    if (!gw_study_page_extend(recorder->page, summary, err)) return false;
    if ((!recorder->events || gw_event_log_commit(recorder->events, summary, err)) &&
        (!recorder->trips || gw_trip_table_commit(recorder->trips, err)) &&
        gw_decision_log_commit(recorder->log, err) &&
        gw_json_write(recorder->summary_path.text, summary, err) &&
        gw_study_page_write(recorder->page, recorder->folder, summary, err))
        return true;
    // Left alone, these would make the folder refuse a second try.
    (void)remove(recorder->summary_path.text);
    if (recorder->events) gw_event_log_withdraw(recorder->events);
    if (recorder->trips) gw_trip_table_withdraw(recorder->trips);
    gw_decision_log_withdraw(recorder->log);
    return false;
}

void gw_recorder_add_example(const gw_recorder *recorder, gw_text *text) {
    const gw_study *study = recorder->study;
    int best = GW_NONE;
    for (int c = 0; c < study->def.controller_count; c++) {
        const gw_example *example = &recorder->examples[c];
        text->failed |= example->text.failed;
        if (example->text.length == 0) continue;
        if (best == GW_NONE || example->uses_language || !recorder->examples[best].uses_language) best = c;
    }
    if (best == GW_NONE) return;
    gw_text_addf(text, "\nOne decision by %s on %s: %s", study->def.controllers[best],
                 study->sites[0].scenario->name, gw_text_string(&recorder->examples[best].text));
}
