"""The sentences that go with a table of scores, in every format."""

from collections.abc import Mapping, Sequence

from posebench_cli.analysis import shown_metrics
from posebench_cli.findings import Code, Finding, counted
from posebench_cli.metrics import trajectory
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import ACCURACY, Metric, length_unit
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.grid import Grid
from posebench_cli.output.text import percent, significant
from posebench_cli.results.scores import Method, Record, Scores
from posebench_cli.settings import Settings, spell_threshold

_MOST_METHODS = 20
_ABOUT_ALL_METHODS = (trajectory.SHARED_STEPS,)
"""These remarks get no label, even if only one method gave rise to them."""
_OF_ABSOLUTE_ERRORS = (
    "No pixel metrics",
    "The pixel metrics",
    "Pixel errors:",
    "Visible points",
    "No rotation errors",
    "The submission's focal lengths",
    "ate_",
)
"""How the notes and remarks open that concern nothing but absolute errors."""
_ABSOLUTE_LEFT_OUT = "Pairs need no common frame. For absolute errors too, add --align sim3."


def context(result: Scores, printed: Sequence[Metric] = ()) -> list[str]:
    """What was scored, and what a reader must know to read it, beside the `printed` metrics."""
    methods = result.shown
    count = max(method.counts["queries"] for method in methods)
    queries = f"{counted(count, 'query', 'queries')} ({result.query_origin})"
    tells_coverage = COVERAGE.name not in {metric.name for metric in printed}
    tallies = {method.label: _tally(method, count, tells_coverage) for method in methods}
    if len(set(tallies.values())) == 1:
        lines = [f"{queries}: {tallies[result.pivot]}."]
    else:
        lines = [f"{queries}.", *_of_methods({m: [f"{tally}."] for m, tally in tallies.items()})]
    if result.settings.only_submitted:
        whom = "every method" if len(methods) > 1 else "the method"
        left_out = counted(result.counts["left_out"], "query", "queries")
        lines.append(f"--only-submitted: only images that {whom} submitted; {left_out} left out.")
    own = {m.label: [*m.notes, *m.remarks, *_alignments(m, result.settings)] for m in methods}
    if not shown_metrics.shows_absolute_errors(result):
        lines.append(_ABSOLUTE_LEFT_OUT)
        own = {m: [x for x in own[m] if not x.startswith(_OF_ABSOLUTE_ERRORS)] for m in own}
    every = dict.fromkeys(line for sentences in own.values() for line in sentences)
    shared = [
        line
        for line in every
        if line in _ABOUT_ALL_METHODS or all(line in sentences for sentences in own.values())
    ]
    lines += shared
    lines += _of_methods({m: [x for x in said if x not in shared] for m, said in own.items()})
    return lines + _depth_bands(result)


def warnings(result: Scores) -> list[Finding]:
    """Those that bear on what is shown. Another frame spoils nothing but the absolute errors."""
    if shown_metrics.shows_absolute_errors(result):
        return result.warnings
    return [warning for warning in result.warnings if warning.code != Code.FRAME]


def meaning(metric: Metric) -> str:
    """For a newcomer who meets the metric's name."""
    return f"{metric.name}: {metric.explanation[0].lower()}{metric.explanation[1:]}"


def _of_methods(sentences: Mapping[str, Sequence[str]]) -> list[str]:
    """Each after its method's label. A leaderboard would have thousands, so only its top does."""
    labels = [label for label, own in sentences.items() if own]
    lines = [f"{label}: {line}" for label in labels[:_MOST_METHODS] for line in sentences[label]]
    if len(labels) > _MOST_METHODS:
        others = counted(len(labels) - _MOST_METHODS, "more method")
        lines.append(f"The same is told of {others} in the JSON of their scores.")
    return lines


def legend(result: Scores, grid: Grid) -> str:
    parts = []
    if shares := [metric.name for metric in grid.metrics if metric.unit is ACCURACY]:
        parts.append(f"{'coverage' if shares == [COVERAGE.name] else 'accuracies'} in percent")
    if result.baseline is not None:
        parts.append(f"signed numbers are differences from {result.baseline}")
    if any("[" in cell.margin for cell in grid.cells):
        parts.append(f"{percent(result.settings.confidence)} intervals in brackets")
        if result.baseline is not None and len(result.methods) > 2:
            parts.append("those of the differences have Holm's correction")
    sentence = "; ".join(parts)
    if not sentence:
        return ""
    return f"{sentence[0].upper()}{sentence[1:]}."


def marks(result: Scores, cells: Sequence[Cell], best: str, tied: str, second: str = "") -> str:
    """Explain each mark that occurs in these cells. The last arguments are the style's symbols."""
    baseline = result.baseline
    tie = "worse than the best" if baseline is None else f"different from {baseline}"
    level = f"{1 - result.settings.confidence:.10g}"
    has_runs = any(method.run_count > 1 for method in result.shown)
    sentences = []
    if any(cell.deviation for cell in cells):
        sentences.append("± is the standard deviation over runs.")
    if has_runs and result.settings.over_runs == "median":
        sentences.append("Values are medians over the runs.")
    if any(cell.kept_runs for cell in cells):
        sentences.append("(9/10) means that 9 of 10 runs are not lost.")
    if any(cell.is_best for cell in cells):
        sentences.append(f"{best} best.")
    if any(cell.is_second for cell in cells):
        sentences.append(f"{second} second best.")
    if any(cell.is_tied for cell in cells):
        sentences.append(
            f"{tied} not significantly {tie} (paired test, Holm's correction, level {level})."
        )
        if any(cell.lacks_test for cell in cells):
            sentences.append("On one scene, the ATE and coverage of a single run have no test.")
    return " ".join(sentences)


def disagreements(result: Scores) -> list[str]:
    """The leader or the baseline against each other method, the best first. The JSON has more."""

    def solved(label: str, count: int, names: Sequence[str] | None) -> str:
        example = f" (first {names[0]})" if names else ""
        return f"{label} alone solves {count:,}{example}"

    pivot = result.pivot
    shown = {metric.name for metric in shown_metrics.shown(result)}
    by_rival = {}
    for pair in result.disagreements:
        if pair.metric not in shown or pivot not in (pair.a, pair.b):
            continue
        of_a = solved(pair.a, pair.num_only_a, pair.only_a)
        of_b = solved(pair.b, pair.num_only_b, pair.only_b)
        if pair.a == pivot:
            by_rival[pair.b] = f"At {pair.metric}, {of_a}; {of_b}."
        else:
            by_rival[pair.a] = f"At {pair.metric}, {of_b}; {of_a}."
    return [by_rival[label] for label in result.ranked if label in by_rival][:_MOST_METHODS]


def _tally(method: Method, most_queries: int, tells_coverage: bool) -> str:
    counts = method.counts
    tally = ", ".join(f"{counts[key]:,} {key}" for key in ("missing", "invalid", "extra"))
    if counts["queries"] != most_queries:
        tally = f"{counted(counts['queries'], 'query', 'queries')}, {tally}"
    if method.run_count > 1:
        tally += f" in {method.run_count} runs"
    if "lost" in counts:
        tally += f"; {counted(counts['lost'], 'run')} lost"
    if tells_coverage and method.coverage_percent is not None:
        tally += f"; the poses cover {method.coverage_percent:.1f} % of the reference's duration"
    return tally


def _alignments(method: Method, settings: Settings) -> list[str]:
    """One line, however many runs and scenes there are. The JSON has each fit."""
    fits = method.fits
    if not fits:
        return [f"Aligned before scoring ({settings.align})."] if settings.align else []
    if settings.align == "first":
        return ["Aligned before scoring, on the first pose."]
    estimators = " or ".join(dict.fromkeys(fit["estimator"] for fit in fits))
    sentence = f"before scoring ({settings.align}, {estimators})"
    if len(fits) > 1:
        each = "run" if method.run_count > 1 else "scene"
        sentence = f"Each {each} was aligned {sentence}"
    else:
        sentence = f"Aligned {sentence}"
        if cameras := fits[0].get("cameras"):  # Stored results of 0.2.0 lack it.
            sentence += f" on {counted(cameras, 'camera')}"
    if settings.align_on:
        sentence += " of --align-on" if len(fits) == 1 else " on --align-on"
    if method.run_count == 1:
        sentence += _doubt_of_fits(fits, settings)
    if settings.align != "sim3":
        return [f"{sentence}."]
    scales = sorted(float(fit["scale"]) for fit in fits)
    spelled = dict.fromkeys(significant(scale, 5) for scale in (scales[0], scales[-1]))
    return [f"{sentence}.", f"The fitted scale is {' to '.join(spelled)}."]


def _doubt_of_fits(fits: Sequence[Record], settings: Settings) -> str:
    for key, unit in (("uncertainty_px", "px"), ("rotation_rms_deg", "deg")):
        known = [fit[key] for fit in fits if fit[key] is not None]
        if known:
            size = f"{significant(max(known), 2)} {unit}"
            if len(fits) > 1:
                size = f"up to {size}"
            return f"; the fit itself is uncertain by {size}"
    return "" if settings.no_intervals else "; too few to tell the fit's own uncertainty"


def _depth_bands(result: Scores) -> list[str]:
    if result.depth_bands is None:
        return []
    if not result.depth_bands:
        return ["No split by depth: it needs 3D points."]
    unit = length_unit(result.settings)

    def length(value: float, digits: int) -> str:
        return f"{significant(value * unit.shown, digits)} {unit.symbol}".strip()

    lines = []
    for band in result.depth_bands:
        amounts = ", ".join(
            f"{spell_threshold(t)} px = {length(t * band.position_per_px, 2)}"
            for t in result.settings.thresholds
        )
        depths = f"{length(band.nearest, 3)} to {length(band.farthest, 3)}"
        lines.append(f"{band.group}: depth {depths}; as a position error, {amounts}.")
    return lines
