"""The sentences that go with a table of scores, in every format."""

from collections.abc import Sequence

from posebench_cli.api.comparison import Comparison
from posebench_cli.api.evaluation import Evaluation
from posebench_cli.findings import counted
from posebench_cli.metrics.metric import ACCURACY, length_unit
from posebench_cli.output.tables.grid import Cell, Grid, Result, first_of, methods_of
from posebench_cli.output.text import percent, significant
from posebench_cli.pipeline.measure import SceneFit
from posebench_cli.settings import Settings, spell_threshold


def context(result: Result) -> list[str]:
    """What was scored, and what a reader must know to interpret it."""
    methods, first = methods_of(result), first_of(result)
    count = max(each.counts["queries"] for each in methods.values())
    lines = [f"{counted(count, 'query', 'queries')} ({first.query_origin})"]
    tallies = {label: _tally(each, count) for label, each in methods.items()}
    if len(set(tallies.values())) == 1:
        lines[0] += f": {next(iter(tallies.values()))}."
    else:
        lines = [f"{lines[0]}.", *(f"{label}: {tally}." for label, tally in tallies.items())]
    if first.settings.only_submitted:
        whom = "every method" if len(methods) > 1 else "the method"
        left_out = counted(first.counts["left_out"], "query", "queries")
        lines.append(f"--only-submitted: only images that {whom} submitted; {left_out} left out.")
    own = {label: [*e.notes, *e.remarks, *_alignments(e)] for label, e in methods.items()}
    shared = [
        line for line in next(iter(own.values())) if all(line in each for each in own.values())
    ]
    lines += shared
    lines += [
        f"{label}: {line}" for label, each in own.items() for line in each if line not in shared
    ]
    return lines if first.settings.summary_only else lines + _depth_bands(first)


def legend(result: Result, grid: Grid) -> str:
    parts = ["accuracies in percent"] * any(metric.unit is ACCURACY for metric in grid.metrics)
    if isinstance(result, Comparison) and result.baseline is not None:
        parts.append(f"signed numbers are differences from {result.baseline}")
    if any("[" in cell.margin for cell in grid.cells):
        parts.append(f"{percent(result.settings.confidence)} intervals in brackets")
    sentence = "; ".join(parts)
    return sentence and f"{sentence[0].upper()}{sentence[1:]}."


def marks(result: Result, cells: Sequence[Cell], best: str, tied: str) -> str:
    """Explains those that occur."""
    baseline = result.baseline if isinstance(result, Comparison) else None
    tie = "worse than the best" if baseline is None else f"different from {baseline}"
    level = f"{1 - result.settings.confidence:.10g}"
    has_runs = any(len(each.runs) > 1 for each in methods_of(result).values())
    sentences = {
        "± is the standard deviation over runs.": any(cell.deviation for cell in cells),
        "Values are medians over the runs.": has_runs and result.settings.over_runs == "median",
        "(9/10) means that 9 of 10 runs are not lost.": any(cell.kept_runs for cell in cells),
        f"{best} best.": any(cell.is_best for cell in cells),
        f"{tied} not significantly {tie} (paired test, Holm's correction, level {level}).": any(
            cell.is_tied for cell in cells
        ),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def disagreements(result: Result) -> list[str]:
    """The leader or the baseline against each other method; the JSON has every pair."""
    if not isinstance(result, Comparison):
        return []
    names = [] if result.settings.summary_only else result.leader.qualified_names

    def solved(label: str, rows: list[int]) -> str:
        example = f" (first {names[rows[0]]})" if rows and names else ""
        return f"{label} alone solves {len(rows):,}{example}"

    lines = []
    for pair in result.disagreements:
        sides = {pair.a: pair.only_a, pair.b: pair.only_b}
        if result.pivot in sides:
            first, other = solved(result.pivot, sides.pop(result.pivot)), solved(*sides.popitem())
            lines.append(f"At {pair.metric}, {first}; {other}.")
    return lines


def _tally(result: Evaluation, most_queries: int) -> str:
    counts = result.counts
    keys = ["queries"] * (counts["queries"] != most_queries) + ["missing", "invalid", "extra"]
    tally = ", ".join(f"{counts[key]:,} {key}" for key in keys)
    if len(result.runs) > 1:
        tally += f" in {len(result.runs)} runs"
    if "lost" in counts:
        tally += f"; {counted(counts['lost'], 'run')} lost"
    if result.coverage_percent is not None:
        tally += f"; the poses cover {result.coverage_percent:.1f} % of the reference's duration"
    return tally


def _alignments(result: Evaluation) -> list[str]:
    """One line, however many runs and scenes there are. The JSON has each fit."""
    settings = result.settings
    fits = [fit for run in result.runs for fit in run.fits]
    if not fits:
        return []
    if settings.summary_only:
        return [f"Aligned before scoring ({settings.align})."]
    best = [fit.alignment.favoured for fit in fits]
    estimators = " or ".join(dict.fromkeys(fit.estimator for fit in best))
    sentence = f"before scoring ({settings.align}, {estimators})"
    if len(fits) > 1:
        each = "run" if len(result.runs) > 1 else "scene"
        sentence = f"Each {each} was aligned {sentence}"
    else:
        sentence = f"Aligned {sentence} on {counted(len(best[0].names), 'camera')}"
    if settings.align_on:
        sentence += " of --align-on" if len(fits) == 1 else " on --align-on"
    if len(result.runs) == 1:
        sentence += _doubt_of_fits(fits, settings)
    if settings.align != "sim3":
        return [f"{sentence}."]
    scales = sorted(float(fit.ref_from_source.scale) for fit in best)
    spelled = dict.fromkeys(significant(scale, 5) for scale in (scales[0], scales[-1]))
    return [f"{sentence}.", f"The fitted scale is {' to '.join(spelled)}."]


def _doubt_of_fits(fits: Sequence[SceneFit], settings: Settings) -> str:
    pixels = [fit.uncertainty_px for fit in fits if fit.uncertainty_px is not None]
    every_deg = (fit.alignment.favoured.rotation_rms_deg for fit in fits)
    degrees = [value for value in every_deg if value is not None]
    if not (pixels or degrees):
        return "" if settings.no_intervals else "; too few to tell the fit's own uncertainty"
    size = f"{significant(max(pixels or degrees), 2)} {'px' if pixels else 'deg'}"
    return f"; the fit itself is uncertain by {'up to ' if len(fits) > 1 else ''}{size}"


def _depth_bands(result: Evaluation) -> list[str]:
    if result.settings.by_depth and not result.groups.depth_bands:
        return ["No split by depth: it needs 3D points."]
    unit, lines = length_unit(result.settings), []

    def length(value: float, digits: int) -> str:
        return f"{significant(value * unit.shown, digits)} {unit.symbol}".strip()

    for band in result.groups.depth_bands:
        amounts = ", ".join(
            f"{spell_threshold(t)} px = {length(t * band.position_per_px, 2)}"
            for t in result.settings.thresholds
        )
        depths = f"{length(band.nearest, 3)} to {length(band.farthest, 3)}"
        lines.append(f"{band.group}: depth {depths}; as a position error, {amounts}.")
    return lines
