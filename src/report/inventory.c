#include "report/inventory.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/unicode.h"
#include "control/manifest.h"
#include "report/inventory_limits.h"
#include "report/junction.h"
#include "report/summary.h"
#include "report/table.h"

static const char *network_road(const gw_layout *layout, const gw_signal *signal, int approach) {
    return layout->network->roads[signal->approaches[approach].network_road].name;
}

static const char *held_name(const gw_layout *layout, int i) {
    return layout->network->junctions[layout->held[i].network_junction].name;
}

// Those that no phase serves, less those whose red lets them go after a stop, as SUMO's `s` does.
static gw_set never_served(const gw_layout *layout, const gw_signal *signal) {
    if (!layout->sumo) return signal->unserved;
    const gw_sumo_light *light = &layout->sumo->lights[signal->network_junction];
    gw_set never = signal->unserved;
    for (int p = 0; p < signal->phase_count; p++) {
        const char *state = light->states[signal->phases[p].light_phase];
        for (int i = 0; i < light->letter_count; i++) {
            if (state[i] == 's' && light->movements[i] != GW_NONE) never &= ~gw_set_of(light->movements[i]);
        }
    }
    return never;
}

static double reach_m(const gw_signal *signal, int approach) {
    double longest_m = 0;
    GW_EACH(l, signal->approaches[approach].lanes) longest_m = fmax(longest_m, signal->lanes[l].reach_m);
    return longest_m;
}

// ---- Text ----

// By approach, as lanes are, and then the walks.
static void add_movements(gw_text *text, const gw_signal *signal, gw_set movements) {
    const char *gap = "";
    for (int a = 0; a <= signal->approach_count; a++) {
        GW_EACH(m, movements) {
            if (signal->movements[m].approach != (a < signal->approach_count ? a : GW_NONE)) continue;
            gw_text_addf(text, "%s%s", gap, signal->movements[m].name);
            gap = " ";
        }
    }
}

static void add_movements_cell(gw_table *table, const gw_signal *signal, gw_set movements) {
    gw_text names = {0};
    add_movements(&names, signal, movements);
    gw_table_add(table, gw_text_string(&names));
    table->cells.failed |= names.failed;
    gw_text_free(&names);
}

static void add_movements_line(gw_text *text, const char *label, const gw_signal *signal, gw_set movements) {
    if (!movements) return;
    gw_text_addf(text, "  %s: ", label);
    add_movements(text, signal, movements);
    gw_text_add(text, "\n");
}

static void add_reaches(gw_text *text, const gw_signal *signal) {
    int count = 0;
    for (int a = 0; a < signal->approach_count; a++) {
        if (signal->approaches[a].network_far_road == signal->approaches[a].network_road) continue;
        gw_text_addf(text, "%s %s %.0f m",
                     count++ ? "," : "  Seen across several roads:", signal->approaches[a].name,
                     reach_m(signal, a));
    }
    if (count > 0) gw_text_add(text, "\n");
}

static void add_walks(gw_text *text, const gw_layout *layout, const gw_signal *signal) {
    GW_EACH(m, signal->walks) {
        gw_text_addf(text, "  %s: %.0f m", signal->movements[m].name, signal->movements[m].walk_length_m);
        if (gw_set_has(signal->cleared_walks & ~signal->always_green, m))
            gw_text_addf(text, ", cleared for %g s", signal->walk_clearances_s[m]);
        if (gw_has_own_limits(layout) && gw_set_has(signal->cleared_walks & ~signal->always_green, m)) {
            gw_text_addf(text, " after a walk of at least %g s, %s", signal->walks_s[m],
                         gw_set_has(signal->button_walks, m) ? "by push button" : "on recall");
        }
        gw_text_add(text, gw_set_has(signal->added_walks, m) ? " (added)\n" : "\n");
    }
}

static void describe_signal(gw_text *text, const gw_layout *layout, const gw_signal *signal) {
    int decimals = layout->step_s == 1 ? 0 : 2;
    gw_set never = never_served(layout, signal);
    if (layout->sumo)
        gw_text_addf(text, "  Program: %s\n", layout->sumo->lights[signal->network_junction].program);
    if (layout->network->isolated)
        gw_text_add(text, "  Names say where traffic comes from: NL, from the north, is a count's SBL\n");
    gw_text_add(text, "  Lanes:");
    for (int l = 0; l < signal->lane_count; l++) gw_text_addf(text, " %s", signal->lanes[l].name);
    gw_text_add(text, "\n");
    add_reaches(text, signal);
    add_walks(text, layout, signal);
    add_movements_line(text, "Always green", signal, signal->always_green);
    add_movements_line(text, "May go only after a stop", signal, signal->unserved & ~never);
    add_movements_line(text, "Warning: no phase serves", signal, never);

    bool limits = gw_has_own_limits(layout);
    if (limits) gw_add_limits(text, layout, signal);

    static const char *const headings[] = {"phase",       "light phase", "yellow s", "all-red s",
                                           "min green s", "max green s", "recall"};
    int columns = (int)GW_COUNT(headings) - (limits ? 0 : 3);
    gw_table table = {.text_columns = gw_set_of(0) | ~gw_set_below(columns)};
    for (int i = 0; i < columns; i++) gw_table_add(&table, headings[i]);
    gw_table_add(&table, "protected");
    gw_table_add(&table, "giving way");
    gw_table_end_row(&table);
    GW_EACH(p, gw_signal_phases_in_use(signal)) {
        const gw_phase *phase = &signal->phases[p];
        gw_table_add(&table, phase->name);
        gw_table_add_number(&table, phase->light_phase, 0);
        gw_table_add_number(&table, phase->yellow_s, decimals);
        gw_table_add_number(&table, phase->all_red_s, decimals);
        if (limits) gw_add_limit_cells(&table, signal, p, decimals);
        add_movements_cell(&table, signal, phase->movements & ~phase->permissive);
        add_movements_cell(&table, signal, phase->movements & phase->permissive);
        gw_table_end_row(&table);
    }
    gw_table_finish(&table, "  ", text);
}

static void add_group(gw_text *text, const gw_layout *layout, int first, int end,
                      const gw_text *description) {
    gw_text names = {0};
    for (int s = first; s < end; s++)
        gw_text_addf(&names, "%s%s", s > first ? ", " : "", layout->signals[s].name);
    gw_text_add(text, "\n");
    gw_text_add_wrapped(text, "", gw_text_string(&names));
    gw_text_add(text, gw_text_string(description));
    text->failed |= names.failed;
    gw_text_free(&names);
}

static void add_signals(gw_text *text, const gw_layout *layout) {
    gw_text group = {0}, next = {0};
    for (int s = 0, first = 0; s <= layout->signal_count; s++) {
        gw_text_clear(&next);
        if (s < layout->signal_count) describe_signal(&next, layout, &layout->signals[s]);
        if (strcmp(gw_text_string(&next), gw_text_string(&group)) == 0) continue;
        if (s > 0) add_group(text, layout, first, s, &group);
        gw_text_clear(&group);
        gw_text_add(&group, gw_text_string(&next));
        first = s;
    }
    text->failed |= group.failed || next.failed;
    gw_text_free(&group);
    gw_text_free(&next);
}

static void add_sumo(gw_text *text, const gw_scenario *scenario) {
    const gw_sumo_scenario *sumo = scenario->sumo;
    gw_text_addf(text, "  SUMO reads the trips. The config begins at %.10g s", sumo->begin_s);
    if (scenario->duration_s > 0) gw_text_addf(text, " and lasts %.10g s", scenario->duration_s);
    if (scenario->duration_s == 0) gw_text_add(text, " and lasts until the last trip ends");
    gw_text_addf(text, ", in steps of %g s\n", scenario->step_s);
    if (sumo->other_light_count > 0) {
        gw_text_addf(text, "  Lights left to SUMO, as they are off, stop no vehicle or share a node: %d\n",
                     sumo->other_light_count);
    }
    if (scenario->network->keeps_left)
        gw_text_add(text,
                    "  Traffic keeps left, so L is the turn across oncoming traffic, and R the other\n");
}

void gw_inventory_text(gw_text *text, const gw_inventory *inventory) {
    const gw_scenario *scenario = inventory->site->scenario;
    const gw_layout *layout = inventory->site->layout;
    const gw_network *network = layout->network;
    gw_text_addf(text, "%s, %s protocol\n", scenario->name, layout->protocol.name);
    gw_text_addf(text, "  Junctions %d, signals %d, roads %d, lanes %d, movements %d\n",
                 network->junction_count, layout->signal_count, network->road_count, network->lane_count,
                 network->movement_count);
    if (scenario->sumo) {
        add_sumo(text, scenario);
    } else {
        gw_text_addf(text, "  Flows %d, trips %d in %g s, in steps of %g s\n", scenario->demand->flow_count,
                     inventory->trips, inventory->duration_s, scenario->step_s);
    }
    add_signals(text, layout);
    for (int i = 0; i < layout->held_count; i++) {
        gw_text_addf(text, "\n%s\n  It has one green, light phase %d, which is held.\n", held_name(layout, i),
                     layout->held[i].light_phase);
    }
    gw_add_capacity(text, scenario);
    gw_add_assumptions(text, scenario);
}

// ---- JSON. A NULL from a failed allocation passes up through json_pack and append. ----

static json_t *lanes_json(const gw_signal *signal, gw_set lanes) {
    json_t *names = json_array();
    GW_EACH(l, lanes) names = gw_json_append(names, json_string(signal->lanes[l].name));
    return names;
}

static json_t *approach_json(const gw_layout *layout, const gw_signal *signal, int a) {
    const gw_approach *approach = &signal->approaches[a];
    return json_pack(
        "{ss so sf so so}", "name", approach->name, "road", gw_json_name(network_road(layout, signal, a)),
        "reach_m", reach_m(signal, a), "lanes", lanes_json(signal, approach->lanes), "neighbour",
        approach->neighbour == GW_NONE ? json_null()
                                       : gw_json_name(layout->signals[approach->neighbour].name));
}

static json_t *phase_json(const gw_signal *signal, const gw_phase *phase) {
    return json_pack("{ss si sf sf sf so sb so so so}", "name", phase->name, "light_phase",
                     phase->light_phase, "yellow_s", phase->yellow_s, "all_red_s", phase->all_red_s,
                     "min_green_s", phase->min_green_s, "max_green_s", gw_limit_or_null(phase->max_green_s),
                     "recall", gw_set_has(signal->recalled_phases, (int)(phase - signal->phases)),
                     "movements", gw_movements_json(signal, phase->movements), "permissive",
                     gw_movements_json(signal, phase->movements & phase->permissive), "lanes",
                     lanes_json(signal, phase->lanes));
}

static json_t *walks_json(const gw_signal *signal) {
    json_t *walks = json_array();
    GW_EACH(m, signal->walks) {
        bool cleared = gw_set_has(signal->cleared_walks, m);
        walks = gw_json_append(walks,
                               json_pack("{ss sf so so sb sb}", "name", signal->movements[m].name, "length_m",
                                         signal->movements[m].walk_length_m, "walk_s",
                                         cleared ? json_real(signal->walks_s[m]) : json_null(), "clearance_s",
                                         cleared ? json_real(signal->walk_clearances_s[m]) : json_null(),
                                         "push_button", gw_set_has(signal->button_walks, m), "added",
                                         gw_set_has(signal->added_walks, m)));
    }
    return walks;
}

static json_t *signal_json(const gw_layout *layout, const gw_signal *signal) {
    json_t *approaches = json_array(), *phases = json_array();
    for (int a = 0; a < signal->approach_count; a++)
        approaches = gw_json_append(approaches, approach_json(layout, signal, a));
    for (int p = 0; p < signal->phase_count; p++)
        phases = gw_json_append(phases, phase_json(signal, &signal->phases[p]));
    json_t *program =
        layout->sumo ? gw_json_name(layout->sumo->lights[signal->network_junction].program) : json_null();
    return json_pack("{so so so so so so so so}", "junction", gw_json_name(signal->name), "program", program,
                     "approaches", approaches, "walks", walks_json(signal), "phases", phases, "limits",
                     gw_limits_json(layout, signal), "always_green",
                     gw_movements_json(signal, signal->always_green), "unserved",
                     gw_movements_json(signal, never_served(layout, signal)));
}

static json_t *sumo_json(const gw_scenario *scenario) {
    const gw_sumo_scenario *sumo = scenario->sumo;
    if (!sumo) return json_null();
    return json_pack("{sf sf sf sb si}", "begin_s", sumo->begin_s, "step_s", scenario->step_s, "scale",
                     sumo->scale, "keeps_left", scenario->network->keeps_left, "other_lights",
                     sumo->other_light_count);
}

// In the sections of a config file. Only a generated scenario depends on the seed.
static json_t *settings_json(const gw_inventory *inventory) {
    json_t *protocol = gw_protocol_json(&inventory->site->layout->protocol);
    if (inventory->open_ended) return json_pack("{so s{}}", "protocol", protocol, "run");
    if (!gw_scenario_has_drawn_demand(inventory->site->scenario))
        return json_pack("{so s{sf}}", "protocol", protocol, "run", "duration_s", inventory->duration_s);
    return json_pack("{so s{sf sI} so}", "protocol", protocol, "run", "duration_s", inventory->duration_s,
                     "seed", (json_int_t)inventory->def->seed, "grid",
                     gw_settings_json(&inventory->def->grid, gw_grid_settings));
}

json_t *gw_inventory_json(const gw_inventory *inventory, gw_error *err) {
    const gw_scenario *scenario = inventory->site->scenario;
    const gw_layout *layout = inventory->site->layout;
    const gw_network *network = layout->network;
    json_t *signals = json_array(), *held = json_array();
    for (int s = 0; s < layout->signal_count; s++)
        signals = gw_json_append(signals, signal_json(layout, &layout->signals[s]));
    for (int i = 0; i < layout->held_count; i++)
        held = gw_json_append(held, gw_json_name(held_name(layout, i)));
    json_t *flows = scenario->sumo ? json_null() : json_integer(scenario->demand->flow_count);
    json_t *trips = inventory->trips == GW_NONE ? json_null() : json_integer(inventory->trips);
    json_t *counts =
        json_pack("{si si si si si so so}", "junctions", network->junction_count, "signals",
                  layout->signal_count, "roads", network->road_count, "lanes", network->lane_count,
                  "movements", network->movement_count, "flows", flows, "trips", trips);
    json_t *summary = gw_json_built(
        json_pack("{si ss so so so so so so so}", "version", GW_SUMMARY_VERSION, "greenwise", GW_VERSION,
                  "scenario", gw_json_name(scenario->name), "scenario_fingerprint",
                  gw_fingerprint_json(scenario->fingerprint), "counts", counts, "sumo", sumo_json(scenario),
                  "signals", signals, "held", held, "settings", settings_json(inventory)),
        err);
    if (summary && gw_set_capacity(summary, scenario, err) && gw_set_assumptions(summary, scenario, err))
        return summary;
    json_decref(summary);
    return NULL;
}
