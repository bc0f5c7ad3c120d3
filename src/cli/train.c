#include "cli/commands.h"
#include "cli/print.h"

static bool train(const gw_job *job, gw_error *err) {
    return gw_print_work(gw_work_train, job, err);
}

const gw_command gw_train_command = {
    .name = "train",
    .summary = "learn a controller from one or more scenarios",
    .usage = "train METHOD SCENARIO... --out DIR [options]",
    .details =
        "METHOD is critic, a Q-network for any junction; colight, the papers' Q-network; ddr, an LSTM\n"
        "that reads a camera's lane counts; or dglight or oracletsc, language models taught by a critic and\n"
        "by the traffic itself. ranker is the language model for --ranker, and needs no SCENARIO.\n"
        "--out gets metrics.jsonl and checkpoints, and in the end is the MODEL for --controller, with its\n"
        "training curves in report.html.\n"
        "If a run is interrupted, repeat its command with --resume.\n\n"
        "Example:\n"
        "  greenwise train dglight grid:2x2 --protocol llmlight --out model\n",
    .takes = GW_TRAIN_TAKES,
    .run = train,
};
