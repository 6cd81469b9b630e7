from functools import partial
from typing import Any

import click

from posebench_cli.cli import console, options
from posebench_cli.cli.destinations import Destinations


@click.command("uncertainty", short_help="Say how well each reference pose is known.")
@click.argument("reference", metavar="REF", type=options.PATH)
@options.queries
@options.floor_method
@options.seed
@options.resamples
@options.output("--csv", "Write a row for each image, with its covariance; - is standard output.")
@options.output("--summary-csv", "Write the quantiles of each group.")
@options.json
@options.output("--plot", "Draw the distribution of the floors: .png, .pdf or .svg.")
@options.summary_only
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
    from posebench_cli.output import documents, exports
    from posebench_cli.output.tables import listings

    options.refuse_rows_in_summary(given)
    settings, queries = options.settings_from(given), paths.labelled(given["queries"])
    outputs = {name: given[name] for name in ("csv", "summary_csv", "json", "plot")}
    destinations = Destinations(outputs, paths.input_files([reference, *queries.values()]))
    result = reference_uncertainty(
        reference, queries=queries, settings=settings, runner=console.runner()
    )

    def plot() -> bytes:
        from posebench_cli.output.plots import figures, paper

        return figures.to_bytes(partial(paper.floors, result), destinations.plot_format)

    destinations.write(
        lambda: listings.uncertainty(result, given["summary_only"]),
        csv=lambda: exports.to_csv(documents.uncertainty_rows(result)),
        summary_csv=lambda: exports.to_csv(result.summary),
        json=lambda: exports.to_json(documents.uncertainty(result, given["summary_only"])),
        plot=plot,
    )
    console.warn(documents.without_names(result.warnings, given["summary_only"]))
