"""A recipe is a committed training command. models/README.md describes the format."""

import json
import shlex
from pathlib import Path

from .cells import MODEL, Cell, Json, Model, Refusal

MODEL_KEYS = ("critic", "base")  # either names the recipe whose model is given as that option
KEY_TYPES = {"extends": str, "method": str, "scenarios": list, "options": dict, "config": dict}
KEY_TYPES |= dict.fromkeys(MODEL_KEYS, str)
RUNNERS_OPTIONS = {"seed", "out", "config", "critic", "threads", "resume", "json"}


def merged(base: Json, changes: Json) -> Json:
    """A JSON merge patch: objects merge, and null removes a key."""
    result = dict(base)
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            result[key] = merged(old if isinstance(old := result.get(key), dict) else {}, value)
        else:
            result[key] = value
    return result


def read_file(path: Path) -> Json:
    try:
        recipe = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise Refusal(f"{path}: {error}") from error
    if not isinstance(recipe, dict):
        raise Refusal(f"{path}: a recipe must be an object")
    for key, value in recipe.items():
        if key not in KEY_TYPES:
            raise Refusal(f'{path}: unknown key "{key}"; the keys are {", ".join(KEY_TYPES)}')
        if value is not None and not isinstance(value, KEY_TYPES[key]):
            raise Refusal(f'{path}: "{key}" must be a {KEY_TYPES[key].__name__}')
    for option in RUNNERS_OPTIONS.intersection(recipe.get("options") or {}):
        raise Refusal(f'{path}: leave "{option}" out of the options; it is set for each run')
    return recipe


def model_key(recipe: Json) -> str:
    return next((key for key in MODEL_KEYS if key in recipe), "")


class Recipes:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, name: str, needed_by: tuple[str, ...] = ()) -> Json:
        """The recipe, laid over the one that it extends."""
        path = self.folder / f"{name}.json"
        if name in needed_by:
            raise Refusal(f"{path}: it needs itself: {' -> '.join((*needed_by, name))}")
        own = read_file(path)
        parent = own.pop("extends", None)
        recipe = merged(self.read(parent, (*needed_by, name)) if parent else {}, own)
        if not recipe.get("method") or not recipe.get("scenarios"):
            raise Refusal(f'{path}: a recipe needs a "method" and "scenarios"')
        if all(key in recipe for key in MODEL_KEYS):
            raise Refusal(f'{path}: a recipe may have a "critic" or a "base", but not both')
        if key := model_key(recipe):
            self.read(recipe[key], (*needed_by, name))
        return {"options": {}, "config": {}, **recipe}

    def cell(self, name: str, seed: int) -> Cell:
        """A model's critic or base is trained with the model's own seed."""
        recipe = self.read(name)
        given = model_key(recipe)
        model = Model(self.cell(recipe[given], seed)) if given else None
        options = {**recipe["options"], "seed": seed, **({given: MODEL} if given else {})}
        return Cell(
            name=f"train/{name}/seed{seed}",
            command=("train", recipe["method"]),
            scenarios=tuple(map(str, recipe["scenarios"])),
            options=tuple(word for key in sorted(options) for word in (f"--{key}", str(options[key]))),
            config=json.dumps(recipe["config"], sort_keys=True),
            model=model,
            training_seed=seed,
        )

    def shell_commands(self, name: str) -> list[str]:
        """What trains seed 0 by hand, into a folder of the recipe's name."""
        cell, config = self.cell(name, 0), f"{name}.json"
        recipe = self.read(name)
        words = cell.words(recipe.get(model_key(recipe), ""))
        return [
            f"echo {shlex.quote(cell.config)} > {config}",
            f"{shlex.join(['greenwise', *words])} \\\n    --config {config} --out {name}",
        ]
