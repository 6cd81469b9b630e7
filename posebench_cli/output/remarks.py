"""The sentences that go with a table of scores, in every format."""

import math
from collections.abc import Mapping

from posebench_cli.api.comparison import Comparison
from posebench_cli.api.evaluation import Evaluation
from posebench_cli.findings import counted
from posebench_cli.matching.queries import ALL
from posebench_cli.output.tables.grid import spell
from posebench_cli.output.text import percent, significant
from posebench_cli.pipeline.summarise import metric_named
from posebench_cli.settings import spell_threshold


def context(results: Mapping[str, Evaluation]) -> list[str]:
    """What was scored, and what a reader must know to interpret it."""
    first = next(iter(results.values()))
    lines = [f"{counted(first.counts['queries'], 'query', 'queries')} ({first.query_origin})"]
    if len(results) == 1:
        lines[0] += f": {_failures(first)}."
    else:
        lines[0] += "."
        lines += [f"{label}: {_failures(result)}." for label, result in results.items()]
    if first.settings.only_submitted:
        whom = "every method" if len(results) > 1 else "the method"
        left_out = counted(first.counts["left_out"], "query", "queries")
        lines.append(f"--only-submitted: only images that {whom} submitted; {left_out} left out.")
    lines += first.notes
    for label, result in results.items():
        lines += _alignments(f"{label}: " if len(results) > 1 else "", result)
    return lines + _floor(first) + _depth_bands(first)


def legend(result: Evaluation) -> str:
    return f"Accuracies in percent; {percent(result.settings.confidence)} intervals in brackets."


def disagreements(comparison: Comparison, with_names: bool) -> list[str]:
    """The leader against each other method; the JSON has every pair."""
    leader, names = next(iter(comparison.evaluations)), comparison.leader.qualified_names

    def solved(label: str, rows: list[int]) -> str:
        example = f" (first {names[rows[0]]})" if rows and with_names else ""
        return f"{label} alone solves {len(rows):,}{example}"

    lines = []
    for pair in comparison.disagreements:
        sides = {pair.a: pair.only_a, pair.b: pair.only_b}
        if leader in sides:
            first, other = solved(leader, sides.pop(leader)), solved(*sides.popitem())
            lines.append(f"At {pair.metric}, {first}; {other}.")
    return lines


def verdict(comparison: Comparison) -> str:
    leader, *others = comparison.evaluations
    result, name = comparison.leader, comparison.rank_by
    metric, group = metric_named(name, result.settings, "--rank-by"), result.groups.headline
    measure = name if group == ALL else f"mean {name}"
    value = result.value(name, group)
    if not others:
        return f"{leader} is the only method, with {spell(metric, value)} on {measure}."
    pairs = comparison.pairs
    own = pairs[(pairs["metric"] == name) & (pairs["group"] == group)]
    own = own[(own["a"] == leader) | (own["b"] == leader)]
    tests = {r["b"] if r["a"] == leader else r["a"]: r for r in own.to_dict("records")}
    tied = [other for other in others if not tests[other]["significant"]]
    gap, p_value = abs(tests[others[0]]["difference"]), tests[others[0]]["p_holm"]
    size = significant(gap, 2) + ("" if metric.kind == "median" else " points")
    size = "far" if math.isinf(gap) else size
    if not gap:
        return f"{leader} and {others[0]} tie on {measure}: the data cannot tell them apart."
    lead = f"{leader} leads on {measure}, {size} ahead of {others[0]}"
    if tied:
        p_value = tests[tied[0]]["p_holm"]
        return f"{lead}, but the data cannot tell it from {' or '.join(tied)} (p = {p_value:.2g})."
    return f"{lead}, and the lead is significant (p = {p_value:.2g})."


def _failures(result: Evaluation) -> str:
    return ", ".join(f"{result.counts[key]:,} {key}" for key in ("missing", "invalid", "extra"))


def _alignments(prefix: str, result: Evaluation) -> list[str]:
    lines = []
    for scene, (alignment, pixels) in result.alignments.items():
        fit = alignment.favoured
        if pixels is not None:
            doubt = f"the fit itself is uncertain by {significant(pixels, 2)} px"
        elif fit.rotation_rms_deg is not None:
            doubt = f"the fit itself is uncertain by {significant(fit.rotation_rms_deg, 2)} deg"
        else:
            doubt = "too few to tell the fit's own uncertainty"
        place = f" {scene}" if scene else ""
        lines.append(
            f"{prefix}Aligned{place} before scoring ({result.settings.align}, {fit.estimator}) on "
            f"{counted(len(fit.names), 'camera')}; {doubt}."
        )
    return lines


def _floor(result: Evaluation) -> list[str]:
    if not result.floor_quantiles_px:
        return []
    typical, most = (significant(floor, 2) for floor in result.floor_quantiles_px)
    return [f"The reference's floor is {typical} px at the median, and under {most} px for 95 %."]


def _depth_bands(result: Evaluation) -> list[str]:
    if result.settings.by_depth and not result.groups.depth_bands:
        return ["No split by depth: it needs 3D points."]
    lines = []
    for band in result.groups.depth_bands:
        amounts = ", ".join(
            f"{spell_threshold(t)} px = {significant(t * band.position_per_px, 2)}"
            for t in result.settings.thresholds
        )
        depths = f"{significant(band.nearest)} to {significant(band.farthest)}"
        lines.append(f"{band.group}: depth {depths}; as a position error, {amounts}.")
    return lines
