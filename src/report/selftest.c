#include "report/selftest.h"

#include <stdio.h>

#include "base/json.h"
#include "report/table.h"

static void add_figure(gw_table *table, double figure) {
    char cell[32];
    (void)snprintf(cell, sizeof cell, "%.2g", figure);
    gw_table_add(table, cell);
}

static void add_precision(gw_text *text, const gw_selftest *test, int index) {
    gw_text_addf(text, "%s%s, in %s, against the reference\n", index ? "\n" : "", test->device_name,
                 gw_precision_names[test->precisions[index]]);
    gw_table table = {.text_columns = 1 | 1 << 4};
    static const char *const HEADINGS[] = {"Check", "Cases", "Difference", "Limit", "Result"};
    for (int i = 0; i < 5; i++) gw_table_add(&table, HEADINGS[i]);
    gw_table_end_row(&table);
    const gw_differences *differences = &test->differences[index];
    for (const gw_difference *row = differences->rows; row < differences->rows + differences->count; row++) {
        gw_table_add(&table, row->subject);
        gw_table_add_number(&table, row->comparisons, 0);
        add_figure(&table, row->largest);
        add_figure(&table, row->limit);
        gw_table_add(&table, row->largest <= row->limit ? "agrees" : "DIFFERS");
        gw_table_end_row(&table);
    }
    gw_table_finish(&table, "  ", text);
}

void gw_selftest_text(gw_text *text, const gw_selftest *test) {
    for (int i = 0; i < test->precision_count; i++) add_precision(text, test, i);
}

json_t *gw_selftest_json(const gw_selftest *test, gw_error *err) {
    json_t *checks = json_array();
    for (int i = 0; checks && i < test->precision_count; i++) {
        const gw_differences *differences = &test->differences[i];
        for (int j = 0; checks && j < differences->count; j++) {
            const gw_difference *row = &differences->rows[j];
            json_t *check = json_pack("{ss ss si so sf sb}", "precision",
                                      gw_precision_names[test->precisions[i]], "check", row->subject, "cases",
                                      row->comparisons, "difference", gw_json_real_or_null(row->largest),
                                      "limit", row->limit, "agrees", row->largest <= row->limit);
            if (json_array_append_new(checks, check) == 0) continue;
            json_decref(checks);
            checks = NULL;
        }
    }
    return gw_json_built(json_pack("{ss so}", "device", test->device_name, "checks", checks), err);
}
