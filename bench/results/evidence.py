"""What the page may ask of the cache. Asking for a cell is also how it comes to be run.

So a section must ask for the same cells, whichever of them have results.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cache import Cache, Result
from .cells import MODEL, Cell, Json, Model
from .recipes import Recipes

CITIES = ("jinan1", "jinan2", "jinan3", "hangzhou1", "hangzhou2")
RULES = ("random", "fixed", "webster", "actuated", "sotl", "maxpressure", "advanced-maxpressure")
METHODS = ("critic", "dglight")
PROTOCOLS = ("llmlight", "field")
TRAINING_SEEDS = 5
TRAFFIC_SEEDS = 5


@dataclass(frozen=True)
class Controller:
    name: str  # in its cells' names
    kind: str
    model: Model | None = None
    training_seed: int = 0


def rule(kind: str) -> Controller:
    return Controller(f"rule/{kind}", kind)


class Evidence:
    def __init__(self, cache: Cache, recipes: Recipes, models: Path) -> None:
        self.cache, self.recipes, self.models = cache, recipes, models
        self.asked: dict[Cell, Result | None] = {}

    def result(self, cell: Cell) -> Result | None:
        if cell.parent:
            self.result(cell.parent)
        if cell not in self.asked:
            self.asked[cell] = self.cache.result(cell)
        return self.asked[cell]

    def shipped(self, method: str, protocol: str) -> Controller:
        return Controller(f"shipped/{method}", method, Model(self.models / f"{method}-{protocol}"))

    def trained(self, recipe: str, part: str = "", seeds: int = TRAINING_SEEDS) -> list[Controller]:
        """One for each training seed."""
        cells = [self.recipes.cell(recipe, seed) for seed in range(seeds)]
        name = f"{recipe}/{part}" if part else recipe
        return [
            Controller(f"{name}/seed{seed}", cell.command[1], Model(cell, part), seed)
            for seed, cell in enumerate(cells)
        ]

    def output(self, command: str, who: Controller, city: str, protocol: str, *options: str) -> Json | None:
        spec = f"{who.kind}:{MODEL}" if who.model else who.kind
        cell = Cell(
            name=f"{command}/{protocol}/{who.name}/{city}",
            command=(command,),
            scenarios=(city,),
            options=("--protocol", protocol, "--controller", spec, *options),
            model=who.model,
            training_seed=who.training_seed,
        )
        result = self.result(cell)
        return result.output if result else None

    def runs(
        self, controllers: Sequence[Controller], protocol: str, cities: Sequence[str] = CITIES
    ) -> dict[int, list[Json]]:
        """Each city's summary, by training seed. A seed that lacks any city is left out."""
        found = {
            c.training_seed: [self.output("run", c, city, protocol) for city in cities] for c in controllers
        }
        return {seed: list(filter(None, runs)) for seed, runs in found.items() if all(runs)}

    def over_seeds(self, who: Controller, city: str, protocol: str, jitter_s: int = 0) -> Json | None:
        """The controller's entry in a comparison over the traffic seeds."""
        options = ("--seeds", str(TRAFFIC_SEEDS), "--jitter", str(jitter_s))
        output = self.output("compare", who, city, protocol, *options)
        return output["results"][0] if output else None
