#include "report/areas.h"

#include <inttypes.h>

#include "base/least.h"
#include "report/table.h"
#include "study/queues.h"

enum { MOST_AREAS_SHOWN = 20, MOST_LANES_NAMED = 3 };

static long long count_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static const json_t *part_of(const gw_study *study, int scenario, int controller, const char *key) {
    return json_object_get(gw_study_runs(study, scenario, controller)->report, key);
}

static void add_paragraph(gw_text *text, gw_text *words) {
    text->failed |= words->failed;
    gw_text_add(text, "\n");
    gw_text_add_wrapped(text, "  ", gw_text_string(words));
    gw_text_free(words);
}

static void add_ranking(gw_text *text, const char *controller, const json_t *ranking) {
    const json_t *counts = json_object_get(ranking, "counts"),
                 *decisions = json_object_get(ranking, "decisions");
    gw_text words = {0};
    gw_text_addf(&words,
                 "%s, with the ranker \"%s\": %lld labels in %lld rankings, of which a language model gave "
                 "%lld and %lld fell back to "
                 "thresholds. The learner made %lld decisions, and actuated %lld in low areas.",
                 controller, json_string_value(json_object_get(ranking, "ranker")), count_at(counts, "areas"),
                 count_at(ranking, "rankings"), count_at(counts, "by_model"), count_at(counts, "fallbacks"),
                 count_at(decisions, "learner"), count_at(decisions, "actuated"));
    add_paragraph(text, &words);
}

static void add_area_row(gw_table *table, const char *name, const char *controller, const json_t *figures,
                         const json_t *labels) {
    static const char *const waits[] = {"mm1_wait_s", "webster_delay_s", "simulated_delay_s"};
    char cell[80] = "";
    if (labels)
        (void)snprintf(cell, sizeof cell, "%lld/%lld/%lld", count_at(labels, "high"),
                       count_at(labels, "medium"), count_at(labels, "low"));
    gw_table_add(table, name);
    gw_table_add(table, controller);
    gw_table_add(table, cell);
    gw_table_add_number(table, (double)count_at(figures, "vehicles"), 0);
    for (size_t i = 0; i < GW_COUNT(waits); i++) {
        const json_t *wait = json_object_get(figures, waits[i]);
        if (json_is_number(wait)) {
            gw_table_add_number(table, json_number_value(wait), 1);
        } else {
            gw_table_add(table, "undefined");
        }
    }
    gw_table_end_row(table);
}

// The row after the last area shown is of all areas.
static void add_waits(gw_text *text, const gw_study *study, int scenario, int shown) {
    static const char *const headings[] = {"area",    "controller", "high/medium/low", "vehicles",
                                           "M/M/1 s", "Webster s",  "simulated s"};
    gw_table table = {.text_columns = gw_set_below(2)};
    for (size_t i = 0; i < GW_COUNT(headings); i++) gw_table_add(&table, headings[i]);
    gw_table_end_row(&table);
    const gw_layout *layout = study->sites[scenario].layout;
    for (int s = 0; s < shown + (layout->signal_count > 1); s++) {
        for (int c = 0; c < study->def.controller_count; c++) {
            const json_t *all = part_of(study, scenario, c, "queueing");
            const json_t *labels = json_object_get(part_of(study, scenario, c, "ranking"), "labels");
            if (all && s == shown) add_area_row(&table, "all", study->def.controllers[c], all, NULL);
            if (!all || s == shown) continue;
            add_area_row(&table, layout->signals[s].name, study->def.controllers[c],
                         json_array_get(json_object_get(all, "areas"), s), json_array_get(labels, s));
        }
    }
    gw_table_finish(&table, "  ", text);
}

// Names the first lanes that leave the means undefined, and gives the means without them.
static void add_full_lanes(gw_text *text, const char *controller, const json_t *all) {
    const json_t *below = json_object_get(all, "below_capacity"), *area, *lane;
    if (count_at(below, "vehicles") == count_at(all, "vehicles")) return;
    gw_text words = {0};
    gw_text_addf(&words, "At or over capacity with the green that %s gave:", controller);
    size_t a, l;
    int count = 0;
    json_array_foreach(json_object_get(all, "areas"), a, area) {
        json_array_foreach(json_object_get(area, "lanes"), l, lane) {
            if (!json_is_null(json_object_get(lane, "webster_delay_s")) || ++count > MOST_LANES_NAMED)
                continue;
            gw_text_addf(&words, "%s %s at %s", count > 1 ? "," : "",
                         json_string_value(json_object_get(lane, "lane")),
                         json_string_value(json_object_get(area, "junction")));
        }
    }
    if (count > MOST_LANES_NAMED) gw_text_addf(&words, " and %d more", count - MOST_LANES_NAMED);
    if (count_at(below, "vehicles") > 0) {
        gw_text_addf(&words, ". For the %lld vehicles on other lanes, M/M/1 gives %.1f s and Webster %.1f s",
                     count_at(below, "vehicles"), json_number_value(json_object_get(below, "mm1_wait_s")),
                     json_number_value(json_object_get(below, "webster_delay_s")));
    }
    gw_text_add(&words, ".");
    add_paragraph(text, &words);
}

static void add_distribution(gw_text *text, const gw_study *study, int scenario) {
    gw_table table = {.text_columns = gw_set_of(0)};
    char cell[64];
    gw_table_add(&table, "controller");
    for (int bin = 0; bin <= GW_DELAY_LIMITS; bin++) {
        (void)snprintf(cell, sizeof cell, "%s %g s", bin < GW_DELAY_LIMITS ? "to" : "over",
                       gw_delay_limits_s[gw_least(bin, GW_DELAY_LIMITS - 1)]);
        gw_table_add(&table, cell);
    }
    gw_table_add(&table, "undefined");
    gw_table_add(&table, "saturation veh/h");
    gw_table_end_row(&table);
    for (int c = 0; c < study->def.controller_count; c++) {
        const json_t *all = part_of(study, scenario, c, "queueing");
        if (!all) continue;
        gw_table_add(&table, study->def.controllers[c]);
        for (int bin = 0; bin < GW_DELAY_BINS; bin++)
            gw_table_add_number(
                &table, 100 * json_number_value(json_array_get(json_object_get(all, "webster_shares"), bin)),
                1);
        (void)snprintf(cell, sizeof cell, "%.0f, %s",
                       json_number_value(json_object_get(all, "saturation_vph")),
                       json_is_true(json_object_get(all, "saturation_measured")) ? "measured" : "assumed");
        gw_table_add(&table, cell);
        gw_table_end_row(&table);
    }
    gw_text_add(text, "\n  Webster's delay, as a percentage of vehicles:\n");
    gw_table_finish(&table, "  ", text);
}

void gw_areas_text(gw_text *text, const gw_study *study, int scenario) {
    int areas = study->sites[scenario].layout->signal_count;
    bool any = false;
    for (int c = 0; c < study->def.controller_count; c++)
        any |= part_of(study, scenario, c, "queueing") != NULL;
    if (!any || areas == 0) return;
    gw_text words = {0};
    gw_text_add(&words, "Wait per vehicle");
    if (study->def.seed_count > 1)
        gw_text_addf(&words, " with seed %" PRIu64, gw_study_runs(study, scenario, 0)->seed);
    gw_text_add(&words, ". Both formulas are undefined where a lane is at or over capacity.");
    if (areas > MOST_AREAS_SHOWN)
        gw_text_addf(&words, " These are the first %d areas; --json has all %d.", MOST_AREAS_SHOWN, areas);
    add_paragraph(text, &words);
    add_waits(text, study, scenario, gw_least(areas, MOST_AREAS_SHOWN));
    for (int c = 0; c < study->def.controller_count; c++)
        add_full_lanes(text, study->def.controllers[c], part_of(study, scenario, c, "queueing"));
    add_distribution(text, study, scenario);
    for (int c = 0; c < study->def.controller_count; c++) {
        const json_t *ranking = part_of(study, scenario, c, "ranking");
        if (ranking) add_ranking(text, study->def.controllers[c], ranking);
    }
}
