"""Stands in for `greenwise` in the manual's examples: the same command, with little traffic and training."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

WARM_START = {"warm_rounds": 1, "warm_prompts": 32, "episodes": 1}
SETTINGS = {
    "colight": {"rounds": 2, "samples": 40, "max_epochs": 1},
    "critic": {"rounds": 2, "episodes": 2},
    "ddr": {"episodes": 10, "updates": 2, "test_episodes": 2},
    "learner": {"layers": 1, "width": 32, "heads": 2, "mlp_width": 32},
    "dglight": WARM_START | {"grpo_rounds": 1, "grpo_prompts": 4, "grpo_batch": 4, "held_out_prompts": 4},
    "oracletsc": WARM_START | {"ppo_rounds": 1, "streams": 2, "stream_decisions": 4, "test_decisions": 0},
    "diagnose": {"trials": 10, "removals": 20},
}
OPTIONS = {
    **dict.fromkeys(("run", "compare", "train"), {"--duration": "180"}),
    "diagnose": {"--duration": "600"},
    "retime": {"--duration": "600", "--budget": "20", "--seeds": "2"},
}


def serve_in_background(command):
    """As if in a second terminal. It returns once the server listens, and the page's end stops it."""
    server = subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    return 0 if server.stdout.readline() else server.wait()


def set_option(command, option, value):
    if option in command:
        command[command.index(option) + 1] = value
    else:
        command += [option, value]


def main(words):
    command = [os.environ["GREENWISE"], *words]
    if words[0] == "fetch" or any("llm:" in word for word in words):
        return "an example that needs the network is to be marked as not run"
    if words[0] == "serve":
        return serve_in_background(command)
    for option, value in OPTIONS.get(words[0], {}).items():
        set_option(command, option, value)
    with tempfile.TemporaryDirectory() as folder:
        if words[0] in ("train", "diagnose"):
            own = (
                json.loads(Path(words[words.index("--config") + 1]).read_text())
                if "--config" in words
                else {}
            )
            config = own | {section: own.get(section, {}) | short for section, short in SETTINGS.items()}
            Path(folder, "short.json").write_text(json.dumps(config))
            set_option(command, "--config", f"{folder}/short.json")
        return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
