"""The options that `eval` and `compare` share."""

import click

from posebench_cli import settings
from posebench_cli.cli import options
from posebench_cli.cli.sections import section, together
from posebench_cli.settings import DEFAULTS, spell_threshold
from posebench_cli.settings.choices import MARKS, MAX_DIGITS, RESIZINGS

_what_to_score = section(
    "What to score",
    options.listed(
        "--thresholds",
        "PX,...",
        float,
        "10,20,50",
        f"In pixels.  [default: {','.join(map(spell_threshold, DEFAULTS.thresholds))}]",
    ),
    options.pose_thresholds,
    options.confidence_column,
    click.option(
        "--pixel-error",
        type=options.choice(*settings.PIXEL_ERRORS),
        help="Which of an image's two pixel errors is scored.  [default: max]",
    ),
    click.option(
        "--own-cameras", is_flag=True, help="Project each estimate through the submission's camera."
    ),
    click.option(
        "--resize",
        type=options.choice(*RESIZINGS),
        help="How the submission's images were made from the reference's, if their shapes differ.",
    ),
    click.option(
        "--only-submitted",
        is_flag=True,
        help="Leave out images with no line; by default they fail.",
    ),
    click.option(
        "--by-depth", is_flag=True, help="Also summarise the near, middle and far thirds."
    ),
    click.option(
        "--by",
        multiple=True,
        metavar="FILE:COLUMN[:EDGES]",
        help="Also summarise by a column of a table of images: each word, or thirds of the "
        "numbers, or bins at edges such as 0.2,0.5. Repeatable.",
    ),
)
_relative = section(
    "Trajectories and reconstructions",
    options.clocks,
    options.interpolate,
    click.option(
        "--delta",
        metavar="N|Xm|Xs",
        help="The RPE compares poses this many apart, or so many metres or seconds along the "
        "reference, as in 1m or 1s.  [default: 1]",
    ),
    click.option(
        "--min-coverage",
        type=float,
        metavar="PERCENT",
        help="A run that covers less of the reference is lost, and fails the ATE, RPE and drift.  "
        f"[default: {DEFAULTS.min_coverage:g}]",
    ),
    click.option(
        "--over-runs",
        type=options.choice(*settings.OVER_RUNS),
        help="What sums up a method's runs. The median survives a lost one.  [default: mean]",
    ),
    click.option(
        "--pairs",
        type=options.choice(*settings.PAIR_THRESHOLDS),
        help="Also score the relative poses of all pairs, by this protocol.",
    ),
    options.listed("--pair-thresholds", "DEG,...", float, "3,5,30", "[default: the protocol's]"),
)
_alignment = section(
    "Alignment",
    options.align,
    click.option(
        "--align-on",
        type=options.PATH,
        metavar="FILE",
        help="Fit on these images, not the queries.",
    ),
    click.option(
        "--estimator", type=options.choice("auto", *settings.ESTIMATORS), help="[default: auto]"
    ),
    options.keep_outliers,
)
_error_bars = section(
    "Error bars",
    options.confidence,
    options.independent,
    click.option(
        "--no-intervals", is_flag=True, help="Give bare numbers, without intervals or tests."
    ),
    click.option(
        "--uncertainty",
        is_flag=True,
        help="Also judge each image against its own reference's floor.",
    ),
    options.floor_method,
    options.resamples,
    options.seed,
)
style = click.option(
    "--format",
    "style",
    type=options.choice("table", "markdown", "latex"),
    default="table",
    help="For a terminal, a web page or a paper.  [default: table]",
)
printed_metrics = click.option(
    "--metrics",
    "printed",
    default="",
    metavar="METRIC,...",
    help="Print only these, as in reproj@10,ate_rmse.",
)
paper_options = together(
    click.option(
        "--sheet",
        type=options.PATH,
        metavar="FILE",
        help="Make the wide table with the rows of this CSV: their order, families, and numbers "
        "that are copied from other papers.",
    ),
    click.option(
        "--marks",
        type=options.choice(*MARKS),
        default="tests",
        help="Beside the best of a wide table, mark those not significantly worse, the second "
        "best, or none.  [default: tests]",
    ),
    click.option(
        "--digits",
        type=click.IntRange(0, MAX_DIGITS),
        metavar="N",
        help="The decimals of a wide table's scores.",
    ),
)
_table = section(
    "The printed table",
    style,
    click.option(
        "--wide", is_flag=True, help="As in a paper: a row a method, and a column a scene or group."
    ),
    printed_metrics,
    paper_options,
)
_outputs = section(
    "Other outputs",
    options.output("--csv", "Write a row for each image; - is standard output."),
    options.output("--summary-csv", "Write a row for each group and metric."),
    options.json,
    options.output(
        "--plot", "Draw accuracy against threshold, or a trajectory: .png, .pdf or .svg."
    ),
    options.output("--report", "Write one self-contained HTML page."),
    click.option(
        "--images",
        type=options.PATH,
        metavar="DIR",
        help="Photos to lay beneath the report's worst images.",
    ),
    options.summary_only,
)
COMMON_OPTIONS = (
    "--benchmark",
    "--queries",
    "--convention",
    "--align",
    "--metrics",
    "--wide",
    "--format",
    "--csv",
    "--json",
    "--report",
)
shared_options = together(
    options.reading,
    _what_to_score,
    options.points,
    _relative,
    _alignment,
    _error_bars,
    _table,
    _outputs,
)
