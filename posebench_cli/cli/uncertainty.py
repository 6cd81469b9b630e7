from functools import partial
from typing import Any

import click

from posebench_cli.cli import console, effects, options, sections


@click.command(
    "uncertainty", cls=sections.Command, short_help="Say how well each reference pose is known."
)
@click.argument("reference", metavar="REF", type=options.PATH)
@sections.section("What to read", options.queries, options.scenes)
@sections.section("The floor", options.floor_method, options.resamples, options.seed)
@sections.section(
    "Outputs",
    options.output(
        "--csv", "Write a row for each image, with its covariance; - is standard output."
    ),
    options.output("--summary-csv", "Write the quantiles of each group."),
    options.json,
    options.output("--plot", "Draw the distribution of the floors: .png, .pdf or .svg."),
    options.summary_only,
)
def command(reference: str, **given: Any) -> None:
    """Resample each image's observations in the model REF, and report its pose's uncertainty.

    An image's floor is the maximum reprojection difference that a localiser with perfect matches
    could still score by chance (95th percentile). Thresholds below it measure the reference.

    \b
    Example:
      posebench uncertainty ref/ --csv floors.csv
    """
    from posebench_cli.api.uncertainty import reference_uncertainty
    from posebench_cli.cli import paths
    from posebench_cli.cli.destinations import Destinations
    from posebench_cli.output import documents, exports
    from posebench_cli.output.tables import listings

    def plot() -> bytes:
        from posebench_cli.output.plots import figures, paper

        return figures.to_bytes(partial(paper.floors, result), destinations.plot_format)

    with paths.hidden(reference, [], given):
        options.refuse_in_summary(given, "csv")
        settings = options.settings_from(given)
        queries = paths.labelled(given["queries"], settings.summary_only)
        outputs = {name: given[name] for name in ("csv", "summary_csv", "json", "plot")}
        destinations = Destinations(
            outputs, paths.input_files([reference, *queries.values()], settings)
        )
        result = reference_uncertainty(
            reference, queries=queries, settings=settings, runner=console.runner()
        )
        effects.after_floors(has_floors=result.counts["no_floor"] < result.counts["queries"])
        destinations.write(
            lambda: listings.uncertainty(result),
            csv=lambda: exports.to_csv(documents.uncertainty_rows(result)),
            summary_csv=lambda: exports.to_csv(result.summary),
            json=lambda: exports.to_json(documents.uncertainty(result)),
            plot=plot,
        )
    console.warn(result.warnings)
