#include "report/training.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "control/ranking/ranking.h"
#include "report/junction.h"
#include "report/table.h"

static const char *string_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "-";
}

static void add_value(gw_table *table, const json_t *value) {
    if (json_is_number(value)) {
        double number = json_number_value(value);
        gw_table_add_number(table, number, json_is_integer(value) ? 0 : fabs(number) < 2 ? 3 : 2);
    } else {
        gw_table_add(table, json_is_boolean(value) ? (json_is_true(value) ? "yes" : "no") : string_of(value));
    }
}

static void finish_table(gw_text *text, gw_table *table) {
    if (table->cells.length > 0) gw_text_add(text, "\n");
    gw_table_finish(table, "  ", text);
    *table = (gw_table){.text_columns = gw_set_of(0)};
}

static void add_plain_values(gw_text *text, json_t *results) {
    gw_table table = {.text_columns = gw_set_of(0)};
    const char *key;
    const json_t *value;
    json_object_foreach(results, key, value) {
        if (json_is_object(value) || json_is_array(value)) continue;
        gw_table_add(&table, key);
        add_value(&table, value);
        gw_table_end_row(&table);
    }
    finish_table(text, &table);
}

typedef struct figures {
    gw_text *text;
    gw_table table;
    json_t *columns;  // the table's first row
} figures;

// A row with other keys than the last starts a new table.
static void add_row(figures *all, const char *label, json_t *row) {
    const char *key;
    const json_t *value;
    bool fits = json_object_size(row) == json_object_size(all->columns);
    json_object_foreach(row, key, value) fits = fits && json_object_get(all->columns, key);
    if (!fits) {
        finish_table(all->text, &all->table);
        all->columns = row;
        gw_table_add(&all->table, "");
        json_object_foreach(row, key, value) gw_table_add(&all->table, key);
        gw_table_end_row(&all->table);
    }
    gw_table_add(&all->table, label);
    json_object_foreach(all->columns, key, value) add_value(&all->table, json_object_get(row, key));
    gw_table_end_row(&all->table);
}

// A bar for each run of episodes, from 0 or from the least reward if that is below.
static void add_reward_curve(gw_text *text, const json_t *curve, json_int_t episodes) {
    static const char full_bar[] = "########################################";
    const json_t *means = json_object_get(curve, "means"), *mean;
    json_int_t each = json_integer_value(json_object_get(curve, "episodes_per_point"));
    double least = 0, most = 0;
    size_t i;
    json_array_foreach(means, i, mean) {
        least = fmin(least, json_number_value(mean));
        most = fmax(most, json_number_value(mean));
    }
    gw_table table = {.text_columns = gw_set_of(2)};
    gw_table_add(&table, "episodes");
    gw_table_add(&table, "mean reward");
    gw_table_end_row(&table);
    json_array_foreach(means, i, mean) {
        char cell[64];
        json_int_t before = (json_int_t)i * each;
        (void)snprintf(cell, sizeof cell, "%lld-%lld", before + 1,
                       before + each < episodes ? before + each : episodes);
        gw_table_add(&table, cell);
        gw_table_add_number(&table, json_number_value(mean), 1);
        double share = most > least ? (json_number_value(mean) - least) / (most - least) : 0;
        gw_table_add(&table, full_bar + lround((1 - share) * (sizeof full_bar - 1)));
        gw_table_end_row(&table);
    }
    finish_table(text, &table);
}

void gw_results_text(gw_text *text, json_t *results, const json_t *scenarios) {
    add_plain_values(text, results);
    const json_t *curve = json_object_get(results, "reward_curve");
    if (curve) add_reward_curve(text, curve, json_integer_value(json_object_get(results, "episodes")));
    figures all = {.text = text};
    const char *key;
    json_t *value;
    json_object_foreach(results, key, value) {
        if (json_is_object(value) && value != curve) add_row(&all, key, value);
        for (size_t i = 0; i < json_array_size(value); i++) {
            add_row(&all, string_of(json_array_get(scenarios, i)), json_array_get(value, i));
        }
    }
    finish_table(text, &all.table);
}

void gw_training_text(gw_text *text, const json_t *summary) {
    const char *method = string_of(json_object_get(summary, "method")),
               *out = string_of(json_object_get(summary, "out"));
    const char *protocol = string_of(json_object_get(json_object_get(summary, "protocol"), "name"));
    if (json_is_true(json_object_get(summary, "already_finished"))) {
        gw_text_addf(text, "%s is already finished; nothing was changed.\n", out);
    } else {
        gw_text_addf(text, "Trained %s under the %s protocol in %.0f s.\n", method, protocol,
                     json_number_value(json_object_get(json_object_get(summary, "timing"), "train_s")));
    }
    gw_results_text(text, json_object_get(summary, "results"), json_object_get(summary, "scenarios"));
    gw_add_assumption_lines(text, json_object_get(summary, "assumptions"));
    if (strcmp(method, GW_RANKER_METHOD) == 0)
        gw_text_addf(text, "\nUse it with --ranker %s\n", out);
    else
        gw_text_addf(text, "\nRun it with --protocol %s --controller %s:%s\n", protocol, method, out);
}
