#include "report/inventory.h"

#include <string.h>

#include "base/json.h"
#include "control/manifest.h"
#include "report/summary.h"
#include "report/table.h"
#include "report/unicode.h"

static const char *network_road(const gw_layout *layout, const gw_signal *signal, int approach) {
    return layout->network->roads[signal->approaches[approach].network_road].name;
}

static const char *held_name(const gw_layout *layout, int i) {
    return layout->network->junctions[layout->held[i].network_junction].name;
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

static void describe_signal(gw_text *text, const gw_signal *signal, int decimals) {
    gw_text_add(text, "  Lanes:");
    for (int l = 0; l < signal->lane_count; l++) gw_text_addf(text, " %s", signal->lanes[l].name);
    gw_text_add(text, "\n");
    add_movements_line(text, "Always green", signal, signal->always_green);
    add_movements_line(text, "Warning: no phase serves", signal, signal->unserved);
    gw_set walks = signal->cleared_walks & ~signal->always_green;
    if (walks) gw_text_add(text, "  Walk clearances:");
    GW_EACH(m, walks) {
        gw_text_addf(text, " %s %g s%s", signal->movements[m].name, signal->walk_clearances_s[m],
                     gw_set_next(walks, m + 1) < 0 ? "\n" : ",");
    }

    static const char *const headings[] = {"phase",     "light phase", "yellow s",
                                           "all-red s", "protected",   "giving way"};
    gw_table table = {.text_columns = gw_set_of(0) | gw_set_of(4) | gw_set_of(5)};
    for (size_t i = 0; i < GW_COUNT(headings); i++) gw_table_add(&table, headings[i]);
    gw_table_end_row(&table);
    for (int p = 0; p < signal->phase_count; p++) {
        const gw_phase *phase = &signal->phases[p];
        gw_table_add(&table, phase->name);
        gw_table_add_number(&table, phase->light_phase, 0);
        gw_table_add_number(&table, phase->yellow_s, decimals);
        gw_table_add_number(&table, phase->all_red_s, decimals);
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
        if (s < layout->signal_count)
            describe_signal(&next, &layout->signals[s], layout->step_s == 1 ? 0 : 2);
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

void gw_inventory_text(gw_text *text, const gw_inventory *inventory) {
    const gw_scenario *scenario = inventory->site->scenario;
    const gw_layout *layout = inventory->site->layout;
    const gw_network *network = layout->network;
    gw_text_addf(text, "%s, %s protocol\n", scenario->name, layout->protocol.name);
    gw_text_addf(text, "  Junctions %d, signals %d, roads %d, lanes %d, movements %d\n",
                 network->junction_count, layout->signal_count, network->road_count, network->lane_count,
                 network->movement_count);
    gw_text_addf(text, "  Flows %d, trips %d in %g s, in steps of %g s\n", scenario->demand->flow_count,
                 inventory->trips, inventory->duration_s, scenario->step_s);
    add_signals(text, layout);
    for (int i = 0; i < layout->held_count; i++) {
        gw_text_addf(text, "\n%s\n  It has one green, light phase %d, which is held.\n", held_name(layout, i),
                     layout->held[i].light_phase);
    }
}

// ---- JSON. A NULL from a failed allocation passes up through json_pack and append. ----

static json_t *append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

static json_t *movements_json(const gw_signal *signal, gw_set movements) {
    json_t *names = json_array();
    GW_EACH(m, movements) names = append(names, json_string(signal->movements[m].name));
    return names;
}

static json_t *lanes_json(const gw_signal *signal, gw_set lanes) {
    json_t *names = json_array();
    GW_EACH(l, lanes) names = append(names, json_string(signal->lanes[l].name));
    return names;
}

static json_t *approach_json(const gw_layout *layout, const gw_signal *signal, int a) {
    const gw_approach *approach = &signal->approaches[a];
    return json_pack(
        "{ss so so so}", "name", approach->name, "road", gw_json_name(network_road(layout, signal, a)),
        "lanes", lanes_json(signal, approach->lanes), "neighbour",
        approach->neighbour == GW_NONE ? json_null()
                                       : gw_json_name(layout->signals[approach->neighbour].name));
}

static json_t *phase_json(const gw_signal *signal, const gw_phase *phase) {
    return json_pack("{ss si sf sf so so so}", "name", phase->name, "light_phase", phase->light_phase,
                     "yellow_s", phase->yellow_s, "all_red_s", phase->all_red_s, "movements",
                     movements_json(signal, phase->movements), "permissive",
                     movements_json(signal, phase->movements & phase->permissive), "lanes",
                     lanes_json(signal, phase->lanes));
}

static json_t *signal_json(const gw_layout *layout, const gw_signal *signal) {
    json_t *approaches = json_array(), *phases = json_array();
    for (int a = 0; a < signal->approach_count; a++)
        approaches = append(approaches, approach_json(layout, signal, a));
    for (int p = 0; p < signal->phase_count; p++)
        phases = append(phases, phase_json(signal, &signal->phases[p]));
    return json_pack("{so so so so so}", "junction", gw_json_name(signal->name), "approaches", approaches,
                     "phases", phases, "always_green", movements_json(signal, signal->always_green),
                     "unserved", movements_json(signal, signal->unserved));
}

// In the sections of a config file. Only a generated scenario depends on the seed.
static json_t *settings_json(const gw_inventory *inventory) {
    json_t *protocol = gw_protocol_json(&inventory->site->layout->protocol);
    if (inventory->site->scenario->roadnet_path)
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
        signals = append(signals, signal_json(layout, &layout->signals[s]));
    for (int i = 0; i < layout->held_count; i++) held = append(held, gw_json_name(held_name(layout, i)));
    json_t *counts = json_pack("{si si si si si si si}", "junctions", network->junction_count, "signals",
                               layout->signal_count, "roads", network->road_count, "lanes",
                               network->lane_count, "movements", network->movement_count, "flows",
                               scenario->demand->flow_count, "trips", inventory->trips);
    return gw_json_built(json_pack("{si ss so so so so so so}", "version", GW_SUMMARY_VERSION, "greenwise",
                                   GW_VERSION, "scenario", gw_json_name(scenario->name),
                                   "scenario_fingerprint", gw_fingerprint_json(scenario->fingerprint),
                                   "counts", counts, "signals", signals, "held", held, "settings",
                                   settings_json(inventory)),
                         err);
}
