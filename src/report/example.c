#include "report/example.h"

#include "report/table.h"

static void add_phase_table(gw_text *text, const gw_signal *signal, const gw_signal_observation *seen,
                            int chosen) {
    static const char *const headings[] = {"phase", "queued", "moving", "longest wait s"};
    gw_table table = {.text_columns = gw_set_of(0) | gw_set_of(GW_COUNT(headings))};
    for (size_t i = 0; i < GW_COUNT(headings); i++) gw_table_add(&table, headings[i]);
    gw_table_end_row(&table);
    for (int p = 0; p < signal->phase_count; p++) {
        int moving = 0;
        double wait_s = 0;
        GW_EACH(l, signal->phases[p].lanes) {
            moving += seen->lanes[l].moving;
            if (seen->lanes[l].longest_wait_s > wait_s) wait_s = seen->lanes[l].longest_wait_s;
        }
        gw_table_add(&table, signal->phases[p].name);
        gw_table_add_number(&table, gw_queue_on(seen, signal->phases[p].lanes), 0);
        gw_table_add_number(&table, moving, 0);
        gw_table_add_number(&table, wait_s, 0);
        if (p == chosen) gw_table_add(&table, p == seen->phase ? "green, and kept" : "chosen");
        if (p != chosen && p == seen->phase) gw_table_add(&table, "was green");
        gw_table_end_row(&table);
    }
    gw_table_finish(&table, "  ", text);
}

void gw_example_consider(gw_example *example, const gw_decision_record *record) {
    const gw_outcome *outcome = record->outcome;
    const char *reason = record->reason;
    if (outcome->fell_back || outcome->phase != outcome->chosen || !*reason ||
        (record->uses_language && record->decision->faithfulness != GW_FAITHFUL)) {
        return;
    }
    const gw_signal *signal = &record->observation->layout->signals[record->signal];
    const gw_signal_observation *seen = &record->observation->signals[record->signal];
    int queue = gw_queue_on(seen, gw_set_below(signal->lane_count));
    if (example->text.length > 0 && queue <= example->queue) return;

    example->queue = queue;
    example->uses_language = record->uses_language;
    gw_text_clear(&example->text);
    gw_text_addf(&example->text, "%s at %g s\n\n", signal->name, record->observation->time_s);
    add_phase_table(&example->text, signal, seen, outcome->phase);
    gw_text_add(&example->text, "\n");
    gw_text_add_wrapped(&example->text, "  ", reason);
    const gw_decision *decision = record->decision;
    if (decision->sampled_answers == 0) return;
    gw_text_addf(&example->text, "  Confidence %.0f%%: %d of %d sampled answers agree.\n",
                 100 * gw_decision_confidence(decision), decision->agreeing_answers,
                 decision->sampled_answers);
}
