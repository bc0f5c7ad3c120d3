#include "api/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/suggest.h"
#include "control/ddr/ddr.h"
#include "control/llm/llm.h"
#include "control/ranking/ranking.h"
#include "control/replay/replay.h"
#include "control/rules.h"
#include "lm/hosted.h"
#include "report/events/log.h"
#include "report/html/study_page.h"
#include "scenario/benchmark_store.h"
#include "scenario/counts/counts.h"
#include "service/settings.h"
#include "study/chosen_signals.h"
#include "study/sample.h"
#include "study/study.h"
#include "study/timing/def.h"
#include "train/colight/def.h"
#include "train/critic/def.h"
#include "train/ddr/def.h"
#include "train/dglight/settings.h"
#include "train/oracletsc/settings.h"
#include "train/ranker/trainer.h"
#include "vision/settings.h"

enum { MAX_CONFIG_BYTES = 1 << 20 };

// One file may serve every command, so each command checks all of it.
static const struct {
    const char *name;
    const gw_setting *table;
} sections[] = {
    {"protocol", gw_protocol_settings},
    {"run", gw_run_settings},
    {GW_CONTROL_SECTION, gw_control_settings},
    {"grid", gw_grid_settings},
    {GW_SENSING_SECTION, gw_sensing_settings},
    {GW_REPORT_SECTION, gw_report_settings},
    {GW_FETCH_SECTION, gw_fetch_settings},
    {GW_COUNTS_SECTION, gw_counts_settings},
    {"fixed", gw_fixed_settings},
    {"webster", gw_webster_settings},
    {"actuated", gw_actuated_settings},
    {GW_RETIME_SECTION, gw_retime_settings},
    {GW_REPLAY_SECTION, gw_replay_settings},
    {"sotl", gw_sotl_settings},
    {GW_COUNT_SECTION, gw_count_settings},
    {GW_COLIGHT_SECTION, gw_colight_settings},
    {"dglight", gw_dglight_settings},
    {"oracletsc", gw_oracletsc_settings},
    {"voting", gw_voting_settings},
    {"learner", gw_learner_settings},
    {"simulation", gw_joint_settings},
    {"lm", gw_speaker_settings},
    {GW_RANKER_METHOD, gw_ranker_training_settings},
    {GW_HOSTED_SECTION, gw_hosted_settings},
    {GW_EVENTS_SECTION, gw_events_settings},
    {GW_LLM_SECTION, gw_llm_settings},
    {GW_RANKING_SECTION, gw_ranking_settings},
    {GW_CRITIC_SECTION, gw_critic_settings},
    {GW_SERVE_SECTION, gw_serve_settings},
    {GW_DDR_SECTION, gw_ddr_settings},
    {GW_AREAS_SECTION, gw_areas_settings},
    {GW_DIAGNOSE_SECTION, gw_diagnose_settings},
};

static bool check_settings(const json_t *config, const char *name, const gw_setting *table, gw_error *err) {
    size_t size_bytes = 0;
    for (const gw_setting *setting = table; setting->name; setting++) {
        size_t end =
            setting->offset + (setting->type == GW_SETTING_TEXT ? (size_t)setting->max : sizeof(double));
        if (end > size_bytes) size_bytes = end;
    }
    void *scratch_def = gw_alloc(1, size_bytes, err);
    bool ok = scratch_def && gw_settings_read(scratch_def, table, config, name, err);
    free(scratch_def);
    return ok;
}

static bool check_section(const json_t *config, const char *name, gw_error *err) {
    for (size_t i = 0; i < GW_COUNT(sections); i++) {
        if (strcmp(name, sections[i].name) == 0) return check_settings(config, name, sections[i].table, err);
    }
    gw_text names = {0};
    for (size_t i = 0; i < GW_COUNT(sections); i++)
        gw_text_addf(&names, "%s%s", i ? ", " : "", sections[i].name);
    gw_error_set(err, GW_BAD_INPUT, "unknown section \"%.100s\"%s; the sections are %s", name,
                 gw_suggest(name, gw_text_string(&names)).text, gw_text_string(&names));
    gw_text_free(&names);
    return false;
}

// protocol.name and run.seed fit no type of setting, so these two take them out of the config.
static bool take_protocol_name(gw_job *job, bool overruled, gw_error *err) {
    json_t *section = json_object_get(job->config, "protocol"), *name = json_object_get(section, "name");
    if (!name) return true;
    if (!json_is_string(name)) return gw_fail(err, GW_BAD_INPUT, "protocol.name: must be a name in quotes");
    if (overruled && strcmp(json_string_value(name), job->protocol.name) != 0) {
        return gw_fail(err, GW_BAD_INPUT,
                       "protocol.name: these settings are for %s, but --protocol is %s; drop one of them",
                       json_string_value(name), job->protocol.name);
    }
    if (!gw_protocol_find(&job->protocol, json_string_value(name), err))
        return gw_fail_within(err, "protocol.name");
    json_object_del(section, "name");
    return true;
}

static bool take_seed(gw_job *job, gw_error *err) {
    json_t *section = json_object_get(job->config, "run"), *seed = json_object_get(section, "seed");
    if (!seed) return true;
    double number = json_number_value(seed);
    if (!json_is_number(seed) || number < 0 || number > GW_MAX_SEED || number != floor(number)) {
        return gw_fail(err, GW_BAD_INPUT, "run.seed: must be a whole number from 0 to %lld%s", GW_MAX_SEED,
                       json_is_string(seed) ? ", without quotes" : "");
    }
    job->traffic.seed = (uint64_t)number;
    job->seed_given = true;
    json_object_del(section, "seed");
    return true;
}

// The protocol borrows its junctions' settings, which only a layout can check. So they leave the config just
// while the rest is read.
static bool read_sections(gw_job *job, gw_error *err) {
    json_t *config = job->config, *section = json_object_get(config, "protocol");
    json_t *junctions = job->protocol.junctions = json_incref(json_object_get(section, "junctions"));
    json_object_del(section, "junctions");
    bool ok = true;
    for (void *at = json_object_iter(config); ok && at; at = json_object_iter_next(config, at))
        ok = check_section(config, json_object_iter_key(at), err);
    ok = ok && gw_settings_read(&job->protocol, gw_protocol_settings, config, "protocol", err);
    return (!junctions || gw_json_set(section, "junctions", junctions, err)) && ok;
}

static bool apply(gw_job *job, bool protocol_given, gw_error *err) {
    json_t *config = job->config;
    if (!json_is_object(config))
        return gw_fail(err, GW_BAD_INPUT, "must be an object, such as {\"run\": {\"duration_s\": 600}}");
    if (!take_protocol_name(job, protocol_given, err) || !take_seed(job, err)) return false;
    return read_sections(job, err) && gw_protocol_check(&job->protocol, err) &&
           gw_settings_read(&job->traffic, gw_run_settings, config, "run", err) &&
           gw_settings_read(&job->traffic.sensing, gw_sensing_settings, config, GW_SENSING_SECTION, err) &&
           gw_settings_read(&job->grid, gw_grid_settings, config, "grid", err);
}

bool gw_config_apply(gw_job *job, const char *protocol, const char *settings, gw_error *err) {
    job->grid = gw_default_grid_def();
    job->traffic = gw_default_traffic_def();
    if (!gw_protocol_find(&job->protocol, protocol ? protocol : GW_DEFAULT_PROTOCOL, err)) return false;
    if (!job->config_path && !settings) return true;
    const char *source = settings ? "config" : job->config_path;
    job->config = settings ? gw_json_parse(settings, strlen(settings), source, err)
                           : gw_json_read(source, MAX_CONFIG_BYTES, err);
    if (!job->config) return false;
    if (apply(job, protocol != NULL, err)) return true;
    if (err->status == GW_BAD_USAGE) err->status = GW_BAD_INPUT;
    return gw_fail_within(err, "%s", source);
}
