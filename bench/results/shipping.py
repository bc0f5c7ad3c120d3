"""Puts the models of seed 0 into models/, and their commands into its README."""

import re
import shutil
from pathlib import Path

from .cache import Cache
from .cells import Model, model_files
from .files import write_whole
from .recipes import Recipes

SHIPPED = (
    *(
        f"{method}-{protocol}"
        for method in ("critic", "dglight", "oracletsc", "ddr")
        for protocol in ("llmlight", "field", "libsignal", "resco")
    ),
    "ranker",  # one serves every protocol
)
COMMANDS_BLOCK = re.compile(
    r"(?<=## Commands\n\n<!-- not run: takes hours -->\n```sh\n).*?(?=```)", re.DOTALL
)


def copy_model(trained: Path, shipped: Path) -> None:
    partial = shipped.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    for path in model_files(trained):
        shutil.copyfile(path, partial / path.name)
    shutil.rmtree(shipped, ignore_errors=True)
    partial.rename(shipped)


def commands(recipes: Recipes) -> str:
    """A base's come once, before those of the first model that needs it."""
    names = dict.fromkeys(step for name in SHIPPED for step in (recipes.read(name).get("base"), name) if step)
    return "\n".join("\n".join(recipes.shell_commands(name)) + "\n" for name in names)


def ship(models: Path, recipes: Recipes, cache: Cache) -> None:
    """A model that has not been trained is left as it is."""
    for name in SHIPPED:
        if trained := cache.model_folder(Model(recipes.cell(name, 0))):
            copy_model(trained, models / name)
    readme = models / "README.md"
    text = readme.read_text(encoding="utf-8")
    write_whole(readme, COMMANDS_BLOCK.sub(lambda _: commands(recipes), text, count=1))
