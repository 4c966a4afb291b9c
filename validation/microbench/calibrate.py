#!/usr/bin/env python3
"""Measure this machine's GPU and write its config, or fit one to measurements made earlier.

Follows groups.txt from top to bottom. The config includes the nearest shipped card's, and is
complete after every step.
"""
import argparse
import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Protocol

from fitting import card, search
from fitting.hopper import ClockedRounds, ResidentClusters
from fitting.launches import TimedLaunches, read_table
from fitting.model import Config, Model, Refusal, Values, Warptime
from fitting.recipes import MICROBENCH, Recipe, read_recipes

# In mean error. A fit that gains less has only drifted, perhaps past a value that the hardware has.
LEAST_GAIN = 0.005
# Where the best value leaves more, the card works otherwise than the model, and it means nothing.
WORST_FIT = 0.35


class Source(Protocol):
    path: Path

    def names(self) -> list[str]: ...

    def errors(self, model: Model, names: list[str]) -> list[float]: ...


def beside(measured: Path, ending: str) -> Path:
    """X-microbench.csv has its other measurements in X-wgmma.csv and so on."""
    return measured.with_name(measured.name.removesuffix("microbench.csv") + ending)


def find_sources(measured: Path) -> dict[str, Source]:
    surveyed = measured.resolve().parent.parent / "microbench"
    code = surveyed if (surveyed / "launch.cfg").exists() else MICROBENCH
    listing = code / "hopper/compiled/async_timing.sass.gz"
    return {"warm": TimedLaunches(measured, code, "warm"),
            "cold": TimedLaunches(measured, code, "cold"),
            "wgmma": TimedLaunches(beside(measured, "wgmma.csv"), code / "wgmma", "warm"),
            "async": ClockedRounds(beside(measured, "async.txt"), listing),
            "clusters": ResidentClusters(beside(measured, "async.txt"), listing),
            "copies": card.CopyRates(beside(measured, "card.json"))}


def survey(folder: Path, recipes: list[Recipe], warptime: Warptime) -> Path:
    """Measures what the recipes need, and returns the table of timings."""
    command = [sys.executable, str(MICROBENCH.parent / "survey.py"), str(folder),
               "--warptime", warptime.program]
    for source in ("warm", "cold", "wgmma"):
        command += [f"--{source}", "|".join(each.rows for each in recipes if each.source == source)]
    command += ["--async"] * any(recipe.source in ("async", "clusters") for recipe in recipes)
    if subprocess.call(command):
        sys.exit(1)
    return folder / "measured/microbench.csv"


def fit(recipe: Recipe, source: Source, names: list[str],
        model: Model) -> tuple[Values, float, float]:
    """The best values, and the mean error before and after."""
    def error_of(values: Values) -> float:
        errors = source.errors(model.changed(values), names)
        if not errors:
            raise Refusal(f"none of the launches has a {recipe.source} timing and a prediction")
        return statistics.mean(abs(error) for error in errors)

    if recipe.has_choices:
        best = search.best_choice(recipe.choices, error_of)
    elif isinstance(source, TimedLaunches):
        return source.fit(model, names, recipe.keys)
    else:
        best = search.descend({key: model.value(key) for key in recipe.choices},
                              model.warptime.settings(model.card), error_of)
    return best, error_of({}), error_of(best)


def follow(recipe: Recipe, source: Source, model: Model, config: Config,
           start_factor: float | None) -> None:
    names = [name for name in (source.names() if source.path.exists() else [])
             if re.fullmatch(recipe.rows, name)]
    if not names:
        raise Refusal("nothing that decides it was measured")
    settings = model.warptime.settings(model.card)
    if start_factor and not recipe.has_choices:
        model = model.changed({key: search.displaced(settings[key], start_factor)
                               for key in recipe.choices})
    values, before, after = fit(recipe, source, names, model)
    if before - after < LEAST_GAIN and not start_factor:
        print(f"{recipe.keys}: kept, error {before:.1%}", flush=True)
        return
    if after > WORST_FIT and not start_factor:
        raise Refusal(f"no value explains the measurements; the best is {after:.0%} off")
    for key, value in values.items():
        was = settings[key]["value"]
        print(f"{key:34} {was:8g} -> {value:<8g} error {before:5.1%} -> {after:5.1%}", flush=True)
        config.set(key, value, f"fitted: {len(names)} {recipe.source} measurements from "
                               f"{names[0]} on; was {was:g}")
    config.save()


def begin_config(options: argparse.Namespace, measured: Path, warptime: Warptime) -> Config:
    """A card that is named is taken at its word. Otherwise the driver's figures count."""
    if options.gpu:
        return Config(options.output, options.gpu)
    if not beside(measured, "card.json").exists():
        raise Refusal(f"nothing beside {measured} says which card it is from; name one with --gpu")
    facts = card.read_facts(beside(measured, "card.json"))
    config = Config(options.output, card.nearest_card(warptime, facts["settings"]), facts["name"])
    card.adopt(config, Model(warptime, config.start), facts["settings"])
    print(f"{config.title}: starting from {config.start}", flush=True)
    return config


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measured", type=Path, nargs="?",
                        help="earlier timings; without them the GPU is measured, into a folder "
                        "named after the output")
    parser.add_argument("--output", type=Path, required=True, help="the config to write")
    parser.add_argument("--gpu", help="the card or config to start from, with its SMs and clocks")
    parser.add_argument("--only", action="append", metavar="TEXT",
                        help="only the steps with this in their keys; may be repeated")
    parser.add_argument("--start-factor", type=float, metavar="F",
                        help="start each fit from F times its values, and keep whatever it finds")
    parser.add_argument("--warptime", default="warptime", help="the program (default: on PATH)")
    options = parser.parse_args()
    if options.output.exists():
        parser.error(f"{options.output} exists; remove it or choose another name")
    if options.start_factor is not None and not 0.1 <= options.start_factor <= 10:
        parser.error("--start-factor takes 0.1 to 10")
    options.recipes = read_recipes(options.only or [""])
    if not options.recipes:
        parser.error(f"--only matches no key of {MICROBENCH / 'groups.txt'}")
    return options


def main() -> None:
    options = parse_options()
    warptime = Warptime(options.warptime)
    if subprocess.call([warptime.program, "gpus", *filter(None, [options.gpu])],
                       stdout=subprocess.DEVNULL):
        sys.exit(2)
    measured = options.measured or survey(options.output.with_suffix(".survey"), options.recipes,
                                          warptime)
    read_table(measured)
    sources = find_sources(measured)
    config = begin_config(options, measured, warptime)
    config.save()
    model = Model(warptime, options.output.resolve())
    for recipe in options.recipes:
        try:
            follow(recipe, sources[recipe.source], model, config, options.start_factor)
        except Refusal as refusal:
            print(f"{recipe.keys}: skipped, {refusal}", flush=True)
    if not config.values and options.measured:
        options.output.unlink()
        sys.exit(f"nothing was fitted, so go on using {config.start}")


if __name__ == "__main__":
    try:
        main()
    except (Refusal, OSError) as error:
        sys.exit(str(error))
