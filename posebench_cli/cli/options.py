"""Options that several commands share. One named like a field of `Settings` sets that field."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import click

from posebench_cli import settings
from posebench_cli.benchmarks import BENCHMARKS
from posebench_cli.cli import ineffective_options
from posebench_cli.cli.sections import Decorator, section, together
from posebench_cli.findings import InputError
from posebench_cli.settings import (
    DEFAULTS,
    Settings,
    parse_pose_threshold,
    spell_option,
    spell_threshold,
)

# The readers and `Destinations` check paths; this type is for the shell's completion.
PATH = click.Path(readable=False, allow_dash=True)
MODELS_HELP = (
    "sim3 also fits a scale. yaw turns only about z, for inertial systems. first makes the first "
    "poses coincide."
)


def settings_from(given: Mapping[str, Any]) -> Settings:
    for name in (*settings.PATH_FIELDS, "images", "columns", "reference_columns"):
        if given.get(name) == "":
            raise InputError(f"{spell_option(name)} is empty. Is a shell variable unset?")
    names = (field.name for field in dataclasses.fields(Settings))
    found = Settings(**{name: given[name] for name in names if given.get(name) is not None})
    ineffective_options.of_points(found)
    ineffective_options.of_matching_and_fit(found)
    return found


def refuse_in_summary(given: Mapping[str, Any], *names: str) -> None:
    """Refuse these outputs under `--summary-only`, since they show single images."""
    if not given["summary_only"]:
        return
    for name in names:
        if given.get(name):
            raise InputError(
                f"--summary-only keeps back what {spell_option(name)} writes. "
                "Use --summary-csv or --json"
            )


def choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def output(name: str, description: str) -> Decorator:
    return click.option(name, type=PATH, metavar="FILE", help=description)


def listed(
    name: str, metavar: str, parse: Callable[[str], Any], example: str, description: str
) -> Decorator:
    """An option with commas between its values. Between numbers, spaces also do."""

    def split(
        context: click.Context, option: click.Parameter, text: str | None
    ) -> list[Any] | None:
        if text is None:
            return None
        if parse is float:
            text = text.replace(" ", ",")
        entries = [entry.strip() for entry in text.split(",")]
        try:
            return [parse(entry) for entry in entries if entry]
        except ValueError:
            raise click.BadParameter(f"write {metavar}, as in {example}") from None

    return click.option(name, callback=split, metavar=metavar, help=description)


queries = click.option(
    "--queries",
    multiple=True,
    type=PATH,
    metavar="[LABEL=]FILE",
    help="Use only the images that FILE lists, one a line. Repeat it for a group a file.",
)
scenes = listed(
    "--scenes", "SCENE,...", str, "chess,fire", "With {scene}: which, and in which order."
)
benchmark = click.option(
    "--benchmark",
    type=choice(*BENCHMARKS),
    metavar="NAME",
    help=f"Fill what is left unset as its papers do: {', '.join(BENCHMARKS)}.",
)
convention = click.option(
    "--convention",
    metavar="WORDS",
    help="How to read the submission: a comma list of xyzw, position-first, centre, "
    "inverse-rotation, cam-to-world, world-to-cam and opengl.",
)
reference_convention = click.option(
    "--reference-convention", metavar="WORDS", help="The same for the reference."
)
columns = click.option(
    "--columns",
    metavar="WORDS",
    help="What each column of the submission holds, whatever its header says: name, time or "
    "time[ms], tx ty tz, qw qx qy qz, r11 to r33, confidence, or _ to skip one. With a name the "
    "poses are world to camera, else camera to world.",
)
reference_columns = click.option(
    "--reference-columns", metavar="WORDS", help="The same for the reference."
)
sensor_offset = click.option(
    "--sensor-offset",
    metavar="POSE",
    help="'qw qx qy qz tx ty tz': the transform from the submission's sensor to the reference's, "
    "such as body from camera, in the reference's unit.",
)
reading = section(
    "What to read",
    benchmark,
    queries,
    scenes,
    convention,
    reference_convention,
    columns,
    reference_columns,
    sensor_offset,
)
clocks = together(
    click.option(
        "--max-time-diff",
        default=DEFAULTS.max_time_diff,
        show_default=True,
        metavar="S",
        help="How far apart two stamps may be and still match.",
    ),
    click.option(
        "--time-offset", type=float, metavar="S", help="Added to the submission's stamps."
    ),
    click.option(
        "--times",
        type=PATH,
        metavar="FILE",
        help="The time of each frame of a KITTI trajectory, one a line, as in its times.txt.",
    ),
)
interpolate = click.option(
    "--interpolate",
    is_flag=True,
    help="Take the reference at each of the submission's stamps, not at its own nearest one.",
)
points = section(
    "Cameras and points, for the pixel metrics",
    click.option(
        "--points",
        type=choice(*settings.POINT_SOURCES),
        metavar="SOURCE",
        help="observed: those that the image observes in the model. visible: all in its view. "
        "depth: every pixel of its depth map. virtual: a grid in metres.  "
        "[default: depth with --depth, else observed, else visible]",
    ),
    click.option(
        "--camera",
        type=PATH,
        metavar="LINE|FILE",
        help="One camera, as in 'SIMPLE_PINHOLE 640 480 525 320 240', or a file of such lines, "
        "each after an image's name.",
    ),
    click.option("--map", type=PATH, help="A model or a PLY cloud in the reference's frame."),
    click.option("--depth", type=PATH, metavar="DIR", help="The queries' depth maps."),
    click.option(
        "--depth-scale",
        type=float,
        metavar="N",
        help=f"A PNG's value for one unit of depth.  [default: {DEFAULTS.depth_scale:g}]",
    ),
    listed("--depth-range", "NEAR,FAR", float, "0.3,10", "Use only these depths."),
)
pose_thresholds = listed(
    "--pose-thresholds",
    "POS/DEG,...",
    parse_pose_threshold,
    "0.25/2,0.5/5 or 5cm/5deg",
    "In model units and degrees, or as 5cm/5deg for a model in metres.  "
    f"[default: {','.join(spell_threshold(*pair) for pair in DEFAULTS.pose_thresholds)}]",
)
align = click.option(
    "--align",
    type=choice(*settings.ALIGN_MODELS),
    help="Move the submission into the reference's frame first. " + MODELS_HELP,
)
seed = click.option(
    "--seed", default=DEFAULTS.seed, show_default=True, help="Of a floor or an alignment."
)
resamples = click.option(
    "--resamples",
    default=DEFAULTS.resamples,
    show_default=True,
    help="Replicates of a floor or an alignment.",
)
confidence = click.option(
    "--confidence",
    default=DEFAULTS.confidence,
    show_default=True,
    help="Level of the intervals. How sure a method is of each pose is --confidence-column.",
)
independent = click.option(
    "--independent",
    is_flag=True,
    default=None,
    help="The images are separate photos, and no video. That narrows the intervals.",
)
rank_by = click.option(
    "--rank-by",
    metavar="METRIC",
    help="What orders the methods.  [default: the benchmark's; else the first that exists of the "
    "pair AUC, the pixel AUC, the ATE and the first pose threshold]",
)
baseline = click.option(
    "--baseline",
    metavar="LABEL",
    help="Test each method against this one only, and keep the given order.",
)
confidence_column = click.option(
    "--confidence-column",
    metavar="N|NAME",
    help="The submission's column that says how sure each pose is, where higher is surer. The "
    "name is column 1. The level of the intervals is --confidence.",
)
floor_method = together(
    click.option(
        "--method",
        type=choice(*settings.METHODS),
        help="Where the replicates of the fixed-map floor come from.  [default: bootstrap]",
    ),
    click.option(
        "--fixed-points",
        is_flag=True,
        help="The model's points were not fitted to its observations (they come from a scanner, "
        "say), so the floor needs no correction for that.",
    ),
    click.option(
        "--no-bundle",
        is_flag=True,
        help="Skip the bundle floor, which is for poses made without the reference's map. Only "
        "the fixed-map floor is left.",
    ),
)
keep_outliers = click.option(
    "--keep-outliers", is_flag=True, help="Align on all pairs, even those that are grossly wrong."
)
json = output("--json", "Write everything as JSON; - is standard output.")
summary_only = click.option(
    "--summary-only",
    is_flag=True,
    help="Keep the reference secret: publish no image, name or path. Of a submission, give only "
    "the metrics that are counts.",
)
