"""Options that several commands share. One named like a field of `Settings` sets that field."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import click

from posebench_cli import settings
from posebench_cli.findings import InputError
from posebench_cli.settings import DEFAULTS, Settings, spell_threshold

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]
# The readers and `Destinations` check paths; this type is for the shell's completion.
PATH = click.Path(readable=False, allow_dash=True)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def settings_from(options: Mapping[str, Any]) -> Settings:
    names = (field.name for field in dataclasses.fields(Settings))
    return Settings(**{name: options[name] for name in names if options.get(name) is not None})


def refuse_rows_in_summary(options: Mapping[str, Any]) -> None:
    if options["summary_only"] and options["csv"]:
        raise InputError("--summary-only leaves out the rows that --csv writes. Use --summary-csv")


def choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def output(name: str, description: str) -> Decorator:
    return click.option(name, type=PATH, metavar="FILE", help=description)


def _pixels(context: click.Context, option: click.Parameter, text: str) -> list[float]:
    try:
        return [float(entry) for entry in text.replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("write pixels with commas between, as in 10,20,50") from None


def _poses(context: click.Context, option: click.Parameter, text: str) -> list[tuple[float, float]]:
    try:
        pairs = (entry.split("/") for entry in text.split(",") if entry.strip())
        return [(float(position), float(degrees)) for position, degrees in pairs]
    except ValueError:
        raise click.BadParameter("write position/degrees, as in 0.25/2,0.5/5") from None


queries = click.option(
    "--queries",
    multiple=True,
    type=PATH,
    metavar="[LABEL=]FILE",
    help="Use only the images that FILE lists, one a line. Repeat it for a group a file.",
)
thresholds = click.option(
    "--thresholds",
    default=",".join(map(spell_threshold, DEFAULTS.thresholds)),
    callback=_pixels,
    metavar="PX,...",
    show_default=True,
    help="Pixel thresholds.",
)
pose_thresholds = click.option(
    "--pose-thresholds",
    default=",".join(spell_threshold(*pair) for pair in DEFAULTS.pose_thresholds),
    callback=_poses,
    metavar="POS/DEG,...",
    show_default=True,
    help="Pose thresholds, in model units and degrees.",
)
convention = click.option(
    "--convention",
    metavar="WORDS",
    help="How to read the submission: a comma list of xyzw, position-first, centre, "
    "inverse-rotation, cam-to-world and opengl.",
)
seed = click.option("--seed", default=DEFAULTS.seed, show_default=True, help="Of the resampling.")
resamples = click.option(
    "--resamples", default=DEFAULTS.resamples, show_default=True, help="Number of replicates."
)
confidence = click.option(
    "--confidence", default=DEFAULTS.confidence, show_default=True, help="Level of the intervals."
)
floor_method = together(
    click.option(
        "--method",
        type=choice(*settings.METHODS),
        help="Where the replicates of a reference pose come from.  [default: bootstrap]",
    ),
    click.option(
        "--fixed-points",
        is_flag=True,
        help="The model's points were not fitted to its observations (they come from a scanner, "
        "say), so the floor needs no correction for that.",
    ),
)
keep_outliers = click.option(
    "--keep-outliers", is_flag=True, help="Align on all pairs, even those that are grossly wrong."
)
json = output("--json", "Write everything as JSON; - is standard output.")
summary_only = click.option(
    "--summary-only", is_flag=True, help="Leave single images out of every output."
)
