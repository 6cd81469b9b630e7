from typing import Any

import click

from posebench_cli.cli import console, options, sections


@click.command(
    "convert", cls=sections.Command, short_help="Write any input as a pose list, or as TUM."
)
@click.argument("source", metavar="INPUT", type=options.PATH)
@click.argument("output", type=options.PATH)
@sections.section("What to read", options.benchmark, options.queries, options.convention)
@sections.section(
    "What to write",
    click.option(
        "--format",
        "style",
        type=options.choice("list", "tum"),
        help="list: `name qw qx qy qz tx ty tz`, world to camera. tum: `timestamp tx ty tz qx qy "
        "qz qw`, camera to world.  [default: tum if OUTPUT ends in .tum, else list]",
    ),
)
def command(source: str, output: str, style: str | None, **given: Any) -> None:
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
    from posebench_cli.formats import pose_list

    settings, queries = options.settings_from(given), paths.labelled(given["queries"])
    is_tum = style == "tum" if style else output.lower().endswith(".tum")
    destinations = Destinations(
        {"OUTPUT": output}, paths.input_files([source, *queries.values()], settings)
    )
    result = convert(source, queries=queries, settings=settings, timed=is_tum)
    write = pose_list.write_tum if is_tum else pose_list.write
    destinations.write(str, OUTPUT=lambda: write(result.poses))
    console.warn(result.warnings)
