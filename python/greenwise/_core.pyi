version: str

def env_create(
    options: list[tuple[str, bytes]],
    episodes: int,
    signals: tuple[str, ...] | None,
    others: str,
    observation: str,
    rewards: tuple[tuple[str, float], ...],
    step_s: float,
    until_asked: bool,
    pad_to: tuple[int, int],
    unpadded: bool,
    autoreset: bool,
    /,
) -> tuple[object, tuple[int, int, int, int, int], str]: ...
def env_reset(env: object, seeds: int, chosen: int, buffers: tuple[int, ...], /) -> None: ...
def env_step(env: object, actions: int, buffers: tuple[int, ...], /) -> None: ...
def env_metrics(env: object, episode: int, /) -> str: ...
def env_lanes(env: object, truly: bool, figures: int, figure_count: int, /) -> None: ...
def env_vehicles(env: object, episode: int, /) -> bytearray: ...
