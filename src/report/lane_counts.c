#include "report/lane_counts.h"

#include "base/memory.h"
#include "report/table.h"
#include "scenario/junction/intersection.h"

static double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static void add_lanes(gw_text *text, const json_t *lanes, bool is_still) {
    static const struct {
        const char *heading, *key;
        int decimals;
    } columns[] = {{"Present", "present", 1},
                   {"Queue", "queue", 1},
                   {"Vehicles", "vehicles", 0},
                   {"Per minute", "flow_per_minute", 1}};
    size_t column_count = is_still ? 1 : GW_COUNT(columns);
    gw_table table = {.text_columns = gw_set_below(2)};
    gw_table_add(&table, "Lane");
    gw_table_add(&table, "Role");
    for (size_t c = 0; c < column_count; c++) gw_table_add(&table, columns[c].heading);
    gw_table_end_row(&table);
    for (size_t i = 0; i < json_array_size(lanes); i++) {
        const json_t *lane = json_array_get(lanes, i);
        gw_table_add(&table, json_string_value(json_object_get(lane, "name")));
        gw_table_add(&table, json_string_value(json_object_get(lane, "role")));
        for (size_t c = 0; c < column_count; c++)
            gw_table_add_number(&table, number(lane, columns[c].key), is_still ? 0 : columns[c].decimals);
        gw_table_end_row(&table);
    }
    gw_table_finish(&table, "  ", text);
}

static void add_movements(gw_text *text, const json_t *movements) {
    static const char *const headings[] = {"Direction", "U-turn", "Left", "Through", "Right"};
    gw_table table = {.text_columns = gw_set_of(0)};
    for (size_t c = 0; c < GW_COUNT(headings); c++) gw_table_add(&table, headings[c]);
    gw_table_end_row(&table);
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        gw_table_add(&table, gw_bound_name(bound));
        for (int way = 0; way < GW_WAY_COUNT; way++)
            gw_table_add_number(&table, number(movements, gw_move_name(gw_move(bound, way))), 0);
        gw_table_end_row(&table);
    }
    gw_text_add(text, "\n");
    gw_table_finish(&table, "  ", text);
}

void gw_lane_counts_text(gw_text *text, const json_t *summary) {
    const json_t *detector = json_object_get(summary, "detector"), *drift = json_object_get(summary, "drift");
    bool is_still = number(summary, "duration_s") == 0;
    gw_text_addf(text, "%s: %.0f vehicle%s", json_string_value(json_object_get(summary, "site")),
                 number(summary, "vehicles"), number(summary, "vehicles") == 1 ? "" : "s");
    if (!is_still)
        gw_text_addf(text, " in %.1f s (%.0f frames)", number(summary, "duration_s"),
                     number(summary, "frames"));
    gw_text_add(text, json_is_true(json_object_get(summary, "complete")) ? "\n\n" : ", INCOMPLETE\n\n");
    add_lanes(text, json_object_get(summary, "lanes"), is_still);
    if (!is_still) add_movements(text, json_object_get(summary, "movements"));
    gw_text_addf(text, "\nDetected at a scale of %.2f, in %.0f tile%s.\n", number(detector, "scale"),
                 number(detector, "tiles"), number(detector, "tiles") == 1 ? "" : "s");
    if (json_is_object(drift)) {
        gw_text_addf(text, "Corrected drift of up to %.0f pixels, %.1f degrees and %.1f%% of zoom.\n",
                     number(drift, "max_shift_pixels"), number(drift, "max_turn_deg"),
                     100 * number(drift, "max_zoom"));
    }
    const json_t *notes = json_object_get(summary, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        gw_text_addf(text, "Note: %s.\n", json_string_value(json_array_get(notes, i)));
}
