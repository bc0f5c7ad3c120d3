"""Published figures, as their sources print them."""

from typing import NamedTuple


class Published(NamedTuple):
    method: str
    source: str
    att_s: tuple[float, ...]  # under llmlight: jinan1, jinan2, jinan3, hangzhou1, hangzhou2


SOURCES = """[D] is DGLight (Yu, arXiv 2604.25259), tables 4 to 6. [L] is LLMLight (Lai et al.,
arXiv 2312.16044). [E] is the lowest figure for each city in EvoSignal's tables, of any method."""

UNTUNED_8B = Published("Llama3-8B, untuned", "D", (1064.16, 1173.01, 1077.41, 1090.97, 728.00))
LIGHTGPT_SMALL = Published("LightGPT, 0.5B", "L", (296.71, 292.99, 290.08, 328.11, 351.21))
LIGHTGPT_8B = Published("LightGPT, 8B", "D", (277.38, 270.14, 262.67, 316.12, 333.95))
DGLIGHT_8B = Published("DGLight, 8B", "D", (275.92, 269.68, 262.16, 316.59, 333.14))
BEST = Published("Best published", "E", (271.85, 266.94, 259.95, 304.47, 327.82))

ALL = (
    Published("Random", "D", (597.62, 555.23, 552.74, 621.14, 504.28)),
    Published("Fixed time", "D", (481.79, 441.19, 450.11, 616.02, 486.72)),
    Published("Max pressure", "D", (281.58, 273.20, 265.75, 325.33, 347.74)),
    Published("MPLight", "D", (307.82, 304.51, 291.79, 345.60, 358.56)),
    Published("CoLight", "D", (279.60, 274.77, 266.39, 322.85, 342.90)),
    Published("Efficient-CoLight", "D", (277.11, 269.24, 262.25, 311.96, 333.27)),
    Published("Advanced-CoLight", "D", (274.67, 268.25, 260.66, 304.47, 329.16)),
    UNTUNED_8B,
    LIGHTGPT_SMALL,
    LIGHTGPT_8B,
    Published("JS-GRPO, horizon 3", "D", (279.59, 271.59, 264.74, 317.48, 334.76)),
    Published("JS-GRPO, horizon 6", "D", (277.73, 271.89, 263.47, 317.95, 336.45)),
    DGLIGHT_8B,
    BEST,
)

LIBSIGNAL_SOURCES = """[C] is LibSignal's own code, run on CityFlow. [O] is OracleTSC (Jacob et al., arXiv
2605.08516), whose model was trained on this junction."""

LIBSIGNAL_TRAVEL_TIME_S = (  # on cityflow1x1
    ("Fixed time [C]", 552.72),
    ("Max pressure [C]", 303.81),
    ("SOTL [C]", 218.06),
    ("OracleTSC, 8B [O]", 146.9),
)

RESCO_SOURCES = """[R] is from the result file of RESCO (Ault and Sharon, NeurIPS 2021). Its learners
were trained on each map, and their figure is that of their best training episode."""

RESCO_BEST_DELAY_S = (26.05, 23.99, 20.90, 59.64)  # cologne1, cologne3, ingolstadt1, ingolstadt21
RESCO_DELAY_S = (
    ("Fixed time [R]", (56.61, 46.35, 39.40, 133.10)),
    ("Max pressure [R]", (65.85, 162.28, 23.62, 136.72)),
    ("Best learner [R]", RESCO_BEST_DELAY_S),
    ("IDQN, last 10 episodes [R]", (28.93, 95.54, 22.21, 86.18)),
)
