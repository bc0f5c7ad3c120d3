#include "control/pretimed/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/json_members.h"
#include "base/suggest.h"
#include "base/unicode.h"
#include "control/manifest.h"

enum { FORMAT = 1, MAX_FILE_BYTES = 64 << 20, LONGEST_S = 3600 };

// Ids such as "intersection_1_1" recur in unrelated networks. This tells them apart by what a plan depends
// on: the roads in, their lanes, and the seconds from the signals upstream. Traffic and limits may change.
static json_t *site_json(const gw_signal *signal, const gw_network *network) {
    uint64_t hash = GW_HASH_START;
    for (const gw_approach *approach = signal->approaches;
         approach < signal->approaches + signal->approach_count; approach++) {
        const char *road = network->roads[approach->network_road].name;
        double travel_s = approach->neighbour == GW_NONE ? 0 : round(approach->travel_s);
        hash = gw_hash(gw_hash(hash, road, strlen(road) + 1), &travel_s, sizeof travel_s);
        GW_EACH(l, approach->lanes)
        hash = gw_hash(hash, signal->lanes[l].name, strlen(signal->lanes[l].name) + 1);
    }
    return gw_fingerprint_json(hash);
}

// ---- Writing ----

static json_t *cycle_json(const gw_cycle *cycle, const gw_layout *layout, int s) {
    const gw_signal *signal = &layout->signals[s];
    double step_s = layout->step_s;
    gw_split splits[GW_MAX_PHASES];
    gw_cycle_splits(splits, cycle, layout, s);
    json_t *stages = json_array();
    for (int i = 0; i < cycle->stages.count; i++) {
        stages = gw_json_append(stages, json_pack("{ss sf sf sf}", "phase",
                                                  signal->phases[cycle->stages.phases[i]].name, "split_s",
                                                  cycle->split_steps[i] * step_s, "yellow_s",
                                                  splits[i].yellow_steps * step_s, "all_red_s",
                                                  splits[i].all_red_steps * step_s));
    }
    return json_pack("{so so sf sf so}", "junction", gw_json_name(signal->name), "site",
                     site_json(signal, layout->network), "cycle_s", gw_cycle_steps(cycle) * step_s,
                     "offset_s", cycle->offset_steps * step_s, "stages", stages);
}

bool gw_timing_write(const char *path, const gw_cycle *plan, const gw_layout *layout, const char *scenario,
                     gw_error *err) {
    json_t *signals = json_array();
    for (int s = 0; s < layout->signal_count; s++)
        signals = gw_json_append(signals, cycle_json(&plan[s], layout, s));
    json_t *root =
        json_pack("{si so so}", "format", FORMAT, "made_for", gw_json_name(scenario), "signals", signals);
    bool ok = gw_json_write(path, root, err);
    json_decref(root);
    return ok;
}

// ---- Reading ----

static bool read_steps(int *steps, const json_t *object, const char *key, double step_s, gw_error *err) {
    double time_s = json_number_value(json_object_get(object, key));
    if (time_s < 0 || time_s > LONGEST_S)
        return gw_fail(err, GW_BAD_INPUT, "%s must be from 0 to %d, not %g", key, LONGEST_S, time_s);
    *steps = gw_steps_within(time_s, step_s);
    return *steps == gw_steps_covering(time_s, step_s) ||
           gw_fail(err, GW_BAD_INPUT, "%s is %g, which is no multiple of the simulator's step of %g s", key,
                   time_s, step_s);
}

static bool fail_phase(const char *name, const gw_signal *signal, gw_error *err) {
    gw_text names = {0};
    for (int p = 0; p < signal->phase_count; p++)
        gw_text_addf(&names, "%s%s", p ? ", " : "", signal->phases[p].name);
    gw_error_set(err, GW_BAD_INPUT, "there is no phase \"%.100s\"%s; choose from %s", name,
                 gw_suggest(name, gw_text_string(&names)).text, gw_text_string(&names));
    gw_text_free(&names);
    return false;
}

static bool read_stage(gw_cycle *cycle, json_t *stage, const gw_signal *signal, double step_s,
                       gw_error *err) {
    static const gw_json_member members[] = {{"phase", .kind = GW_JSON_TEXT},
                                             {"split_s", .kind = GW_JSON_NUMBER},
                                             {"yellow_s", GW_JSON_NUMBER, .optional = true},
                                             {"all_red_s", GW_JSON_NUMBER, .optional = true},
                                             {0}};
    if (!gw_json_has_only(stage, members, err)) return false;
    const char *name = json_string_value(json_object_get(stage, "phase"));
    int i = cycle->stages.count++;
    cycle->stages.phases[i] = gw_signal_find_phase(signal, name, strlen(name));
    if (cycle->stages.phases[i] == GW_NONE) return fail_phase(name, signal, err);
    return read_steps(&cycle->split_steps[i], stage, "split_s", step_s, err);
}

// The guard sets the clearances. The file's only tell that the plan was made under other settings.
static bool check_clearance(const json_t *stage, const char *key, double time_s, gw_error *err) {
    const json_t *stated = json_object_get(stage, key);
    if (!stated || fabs(json_number_value(stated) - time_s) < 1e-6) return true;
    return gw_fail(
        err, GW_BAD_INPUT,
        "%s is %g, but the guard would show %g s; give the --config that the plan was made with, or "
        "delete this %s to take the guard's",
        key, json_number_value(stated), time_s, key);
}

static bool check_clearances(const gw_cycle *cycle, const json_t *stages, const gw_layout *layout, int s,
                             gw_error *err) {
    gw_split splits[GW_MAX_PHASES];
    gw_cycle_splits(splits, cycle, layout, s);
    for (int i = 0; i < cycle->stages.count; i++) {
        const json_t *stage = json_array_get(stages, (size_t)i);
        if (!check_clearance(stage, "yellow_s", splits[i].yellow_steps * layout->step_s, err) ||
            !check_clearance(stage, "all_red_s", splits[i].all_red_steps * layout->step_s, err))
            return gw_fail_within(err, "stage %d", i + 1);
    }
    return true;
}

static bool read_cycle(gw_cycle *cycle, json_t *entry, const gw_layout *layout, int s, gw_error *err) {
    static const gw_json_member members[] = {
        {"junction", .kind = GW_JSON_TEXT},  {"site", GW_JSON_TEXT, .optional = true},
        {"cycle_s", .kind = GW_JSON_NUMBER}, {"offset_s", .kind = GW_JSON_NUMBER},
        {"stages", .kind = GW_JSON_LIST},    {0}};
    if (cycle->stages.count > 0) return gw_fail(err, GW_BAD_INPUT, "it is listed twice");
    if (!gw_json_has_only(entry, members, err)) return false;
    json_t *stages = json_object_get(entry, "stages");
    double step_s = layout->step_s;
    if (json_array_size(stages) == 0 || json_array_size(stages) > GW_MAX_PHASES)
        return gw_fail(err, GW_BAD_INPUT, "stages must be a list of 1 to %d", GW_MAX_PHASES);
    for (size_t i = 0; i < json_array_size(stages); i++) {
        if (!read_stage(cycle, json_array_get(stages, i), &layout->signals[s], step_s, err))
            return gw_fail_within(err, "stage %zu", i + 1);
    }
    int steps;
    if (!read_steps(&steps, entry, "cycle_s", step_s, err) ||
        !read_steps(&cycle->offset_steps, entry, "offset_s", step_s, err))
        return false;
    if (steps != gw_cycle_steps(cycle)) {
        return gw_fail(err, GW_BAD_INPUT, "the splits add up to %g s, but cycle_s is %g",
                       gw_cycle_steps(cycle) * step_s, steps * step_s);
    }
    if (!gw_cycle_check(cycle, layout, s, err) || !check_clearances(cycle, stages, layout, s, err))
        return false;
    cycle->offset_steps %= steps;
    return true;
}

static int compare_junction(const void *junction, const void *signal) {
    return *(const int *)junction - ((const gw_signal *)signal)->network_junction;
}

static bool check_site(const json_t *entry, const char *made_for, const gw_signal *signal,
                       const gw_network *network, gw_error *err) {
    const json_t *stated = json_object_get(entry, "site");
    if (!made_for || !stated) return true;
    json_t *site = gw_json_built(site_json(signal, network), err);
    if (!site) return false;
    bool same = json_equal(site, stated);
    json_decref(site);
    return same ||
           gw_fail(err, GW_BAD_INPUT,
                   "the plan is for another network, %.200s, where this junction has other roads, lanes or "
                   "distances to its neighbours; run it there, or delete \"made_for\" to try it here",
                   made_for);
}

static bool fail_signal(const char *name, const gw_layout *layout, gw_error *err) {
    gw_text names = {0};
    for (int s = 0; s < layout->signal_count; s++) gw_text_addf(&names, "%s,", layout->signals[s].name);
    gw_error_set(err, GW_BAD_INPUT,
                 "the scenario has no signal \"%.200s\"%s; is the plan for another network?", name,
                 gw_suggest(name, gw_text_string(&names)).text);
    gw_text_free(&names);
    return false;
}

static bool read_signal(gw_cycle *plan, json_t *entry, size_t index, const char *made_for,
                        const gw_layout *layout, gw_error *err) {
    const char *name = json_string_value(json_object_get(entry, "junction"));
    if (!name)
        return gw_fail(err, GW_BAD_INPUT, "signal %zu: \"junction\" must be a name in quotes", index + 1);
    int junction = gw_find_junction(layout->network, name);
    const gw_signal *signal =
        bsearch(&junction, layout->signals, (size_t)layout->signal_count, sizeof *signal, compare_junction);
    if (!signal) return fail_signal(name, layout, err);
    int s = (int)(signal - layout->signals);
    return (check_site(entry, made_for, signal, layout->network, err) &&
            read_cycle(&plan[s], entry, layout, s, err)) ||
           gw_fail_within(err, "junction \"%s\"", signal->name);
}

static bool read_plan(gw_cycle *plan, json_t *root, const gw_layout *layout, gw_error *err) {
    json_t *format = json_object_get(root, "format"), *signals = json_object_get(root, "signals");
    if (json_is_number(format) && json_number_value(format) != FORMAT && signals) {
        return gw_fail(err, GW_UNSUPPORTED, "it has format %g, and this version reads format %d",
                       json_number_value(format), FORMAT);
    }
    if (!json_is_number(format) || !json_is_array(signals)) {
        return gw_fail(err, GW_BAD_INPUT,
                       "this is no timing plan, which has a number \"format\" and a list \"signals\"; "
                       "`greenwise retime` makes one");
    }
    const char *made_for = json_string_value(json_object_get(root, "made_for"));
    for (size_t i = 0; i < json_array_size(signals); i++) {
        if (!read_signal(plan, json_array_get(signals, i), i, made_for, layout, err)) return false;
    }
    for (int s = 0; s < layout->signal_count; s++) {
        if (plan[s].stages.count > 0) continue;
        return gw_fail(err, GW_BAD_INPUT, "junction \"%s\" is missing; is the plan for another network?",
                       layout->signals[s].name);
    }
    return true;
}

bool gw_timing_read(gw_cycle *plan, const char *path, const gw_layout *layout, gw_error *err) {
    gw_path file;
    if (!gw_check_pretimed_protocol(&layout->protocol, err) ||
        !(gw_is_folder(path) ? gw_path_join(&file, path, GW_TIMING_FILE, err)
                             : gw_path_format(&file, err, "%s", path)))
        return false;
    json_t *root = gw_json_read(file.text, MAX_FILE_BYTES, err);
    bool ok = root && (read_plan(plan, root, layout, err) || gw_fail_within(err, "%s", file.text));
    json_decref(root);
    return ok;
}
