from typing import Any

import click

from posebench_cli.cli import console, ineffective_options, options, sections


@click.command(
    "convert", cls=sections.Command, short_help="Write any input as a pose list or a trajectory."
)
@click.argument("source", metavar="INPUT", type=options.PATH)
@click.argument("output", type=options.PATH)
@sections.section(
    "What to read",
    options.benchmark,
    options.queries,
    options.convention,
    options.columns,
    options.confidence_column,
)
@sections.section(
    "What to write",
    click.option(
        "--format",
        "style",
        type=options.choice("list", "tum", "kitti"),
        help="list: `name qw qx qy qz tx ty tz`, world to camera. tum: `timestamp tx ty tz qx qy "
        "qz qw`, camera to world. kitti: a 3x4 matrix, camera to world.  [default: tum if OUTPUT "
        "ends in .tum; else a trajectory stays one, and the rest become a list]",
    ),
)
def command(source: str, output: str, style: Any, **given: Any) -> None:
    """Write the poses of INPUT to OUTPUT, with 17 digits; - is standard input or output.

    With --benchmark aachen and its --queries, it writes the file that visuallocalization.net takes.

    \b
    Examples:
      posebench convert transforms.json poses.txt
      posebench convert sparse/ upload.txt --benchmark aachen \\
          --queries day.txt --queries night.txt
    """
    from posebench_cli.api.conversion import convert
    from posebench_cli.cli import paths
    from posebench_cli.cli.destinations import Destinations
    from posebench_cli.formats import writers

    settings = options.settings_from(given)
    queries = paths.labelled(given["queries"])
    if style is None and output.lower().removesuffix(".gz").endswith(".tum"):
        style = "tum"
    destinations = Destinations(
        {"OUTPUT": output}, paths.input_files([source, *queries.values()], settings)
    )
    result = convert(source, queries=queries, settings=settings, timed=style == "tum")
    is_kitti = (style or writers.style_of(result.poses)) == "kitti"
    keeps_confidences = result.poses.confidences is not None and not is_kitti
    lack = "here: KITTI's format and a server's upload have no room for a confidence"
    ineffective_options.require(keeps_confidences, lack, "confidence_column")
    destinations.write(str, OUTPUT=lambda: writers.write(result.poses, style))
    console.warn(result.warnings)
