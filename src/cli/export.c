#include "cli/commands.h"
#include "cli/print.h"
#include "report/chat_export.h"

static bool export_logs(const gw_job *job, gw_error *err) {
    if (job->operand_count == 0 || !job->out)
        return gw_fail(err, GW_BAD_USAGE, "export needs a decision log or its folder, and --out DIR");
    json_t *summary = gw_export_chats(job->operands, job->operand_count, job->out, err);
    if (job->json || !summary) return gw_print_json(summary, err);
    gw_text text = {0};
    gw_export_text(&text, summary);
    json_decref(summary);
    return gw_print_text(&text, err);
}

const gw_command gw_export_command = {
    .name = "export",
    .summary = "turn a language model's decision logs into fine-tuning data",
    .usage = "export LOG... --out DIR [options]",
    .details =
        "LOG is a decisions.jsonl, or the --out folder of the run or comparison that wrote it.\n"
        "--out gets chats.jsonl, with the \"messages\" of one prompt and its answer on each line. Answers\n"
        "that were invalid, found false or overruled by the guard are left out.\n\n"
        "Example:\n"
        "  greenwise export results --out data\n",
    .takes = GW_TAKES_EXPORT,
    .run = export_logs,
};
