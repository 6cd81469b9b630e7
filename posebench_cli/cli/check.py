from typing import Any

import click

from posebench_cli.cli import console, ineffective_options, options, sections


@click.command(
    "check",
    cls=sections.Command,
    common=("--benchmark", "--queries", "--convention", "--align", "--json"),
    short_help="Find faults in the inputs before trusting a score.",
)
@click.argument("inputs", metavar="[REF] SUBMISSION", type=options.PATH, nargs=-1, required=True)
@options.reading
@sections.section(
    "How it will be scored",
    options.pose_thresholds,
    options.align,
    options.clocks,
    options.interpolate,
)
@options.points
@sections.section("Outputs", options.json)
def command(inputs: tuple[str, ...], **given: Any) -> None:
    """List every fault of SUBMISSION, and of REF if it is given. Exit with 1 if there is one.

    Where the reference is secret, --queries alone checks the names and the form. The tightest of
    --pose-thresholds sets how many digits are enough.

    \b
    Examples:
      posebench check ref/ poses.txt
      posebench check poses.txt --benchmark aachen --queries day.txt
      posebench check submission.zip --benchmark mapfree
    """
    if len(inputs) > 2:
        raise click.UsageError("give one submission, and perhaps a reference before it")
    has_reference = len(inputs) == 2
    ineffective_options.before_check(has_reference)
    from posebench_cli.api.checking import check
    from posebench_cli.cli import paths
    from posebench_cli.cli.destinations import Destinations
    from posebench_cli.output import export_contents, exports
    from posebench_cli.output.tables import check_and_align

    settings = options.settings_from(given)
    queries = paths.labelled(given["queries"])
    destinations = Destinations(
        {"json": given["json"]}, paths.input_files([*inputs, *queries.values()], settings)
    )
    reference = inputs[0] if has_reference else None
    result = check(
        inputs[-1],
        reference=reference,
        queries=queries,
        settings=settings,
        runner=console.runner(),
    )
    lacks_points = any(part.startswith("the reference's points") for part in result.unchecked)
    ineffective_options.after_check(has_points=not lacks_points)
    destinations.write(
        lambda: check_and_align.check(result),
        json=lambda: exports.to_json(export_contents.check(result)),
    )
    console.warn(result.warnings)
    if result.faults:
        raise click.exceptions.Exit(1)
