"""A result from the JSON that `eval` or `compare` wrote, in this version or an earlier one."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from posebench_cli.analysis import describe, ranking
from posebench_cli.errors import shapes, storage
from posebench_cli.errors.shapes import DamagedError, require
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import Code, Finding, InputError, shorten
from posebench_cli.formats import files
from posebench_cli.metrics.families import metrics_for
from posebench_cli.results.scores import SCHEMA, DepthBand, Disagreement, Method, Record, Scores
from posebench_cli.settings import Settings
from posebench_cli.stored import audit, earlier_rows, json_shapes, labels, tables

_START_OF_IMAGES = b'\n  "images": [\n'
_END_OF_LIST = b"\n  ]"
_PAIR_METRIC = re.compile(r"(pair_auc|rra|rta)@.*|registered")
_CODES = {code.value: code for code in Code}


def read(path: Path, *, with_images: bool = True) -> Scores:
    source = files.source_name(path)
    content = files.content_of(path)
    if not with_images:
        content = _without_images(content)
    try:
        document = json.loads(content, parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        raise InputError(f"{source}: not JSON, or cut or damaged. Write it with --json") from None

    schema = document.get("schema") if isinstance(document, dict) else None
    if type(schema) is int and schema > SCHEMA:
        raise InputError(
            f"{source}: has schema {shorten(str(schema))}, and this version reads {SCHEMA}. "
            "Upgrade posebench"
        )
    if type(schema) is not int or schema != SCHEMA or "query_origin" not in document:
        raise InputError(f"{source}: not what --json of `posebench eval` or `compare` writes")
    if isinstance(document.get("references"), list) and len(document["references"]) > 1:
        raise InputError(f"{source}: a table of several references. Give the results in it")
    try:
        return _scores(document, labels.stem(path), with_images)
    except (DamagedError, OverflowError, RecursionError) as fault:
        raise InputError(f"{source}: a damaged result: {fault}. Write it again") from None


def _without_images(content: bytes) -> bytes:
    """Most of a file is these rows. No JSON string holds a line break, so the cut is safe."""
    before, start, rest = content.partition(_START_OF_IMAGES)
    _, end, after = rest.partition(_END_OF_LIST)
    return before + start + end + after if end else content


def _refuse_constant(spelled: str) -> NoReturn:
    """Python would read `NaN` and `Infinity`, which are not JSON."""
    raise ValueError(spelled)


def _scores(document: Record, default_label: str, with_images: bool) -> Scores:
    is_comparison = "methods" in document
    shapes.check(document, json_shapes.COMPARISON if is_comparison else json_shapes.EVALUATION)
    if not is_comparison:
        document = _as_comparison(document, default_label)
    settings = _settings(document)
    titles = _titles(document, settings)
    _check_methods(document, settings)
    _check_summary(document, settings, titles)

    entries = {entry["method"]: entry for entry in document["methods"]}
    images = None
    if with_images and "images" in document:
        require(document["images"], "images is empty")
        images = tables.images(document["images"])
        require(("method" in images) == is_comparison, "images has the wrong columns")
        is_listed = not is_comparison or set(images["method"]) <= entries.keys()
        require(is_listed, "images has a method that is not listed")
    methods = {label: _method(entries[label], document, images) for label in _given_order(document)}
    own_warnings = {warning for method in methods.values() for warning in method.warnings}
    bands = [_record(DepthBand, band) for band in document.get("depth_bands", ())]
    scenes = document["scenes"] if "scenes" in document else _scenes(titles, bands)
    scores = Scores(
        methods=methods,
        ranked=sorted(methods, key=lambda label: entries[label]["rank"]),
        rank_by=document.get("rank_by", ""),
        baseline=document.get("baseline"),
        is_comparison=is_comparison,
        pairs=tables.pairs(document["pairs"], document["summary"], 1 - settings.confidence),
        disagreements=[_record(Disagreement, each) for each in document["disagreements"]],
        titles=titles,
        sole_group=_sole_group(document, titles),
        scenes=scenes,
        scene_digests=document.get("scene_digests", {}),
        depth_bands=bands if settings.by_depth and not settings.summary_only else None,
        query_origin=document["query_origin"],
        shared_warnings=[w for w in map(_finding, document["warnings"]) if w not in own_warnings],
        shared_notes=document.get("shared_notes", ()),
        settings=settings,
        signature=document["signature"],
    )
    if "rank_by" not in document:
        try:
            scores = ranking.ranked(scores, None)
        except LookupError:
            raise DamagedError("the summary has no metric that can rank") from None
    _check_ranking(scores)
    audit.require_possible(scores)
    return _with_errors(scores, entries) if with_images else scores


def _with_errors(scores: Scores, entries: Mapping[str, Record]) -> Scores:
    """Each method with its errors, if the result has them or its rows are enough."""
    methods = {}
    for label, method in scores.methods.items():
        if "errors" in entries[label]:
            require(len(method.images), "images lacks a method")
            errors = storage.restored(
                entries[label]["errors"],
                method.images,
                method.fits,
                method.warnings,
                scores.settings,
            )
            method = replace(method, errors=errors, images=describe.images(errors.runs))
        elif len(method.images):
            method = replace(method, images=tables.with_failures(method.images, method.summary))
            method = replace(method, errors=earlier_rows.errors_of(method, scores))
        methods[label] = method
    return audit.held_to_rows(replace(scores, methods=methods))


def _as_comparison(document: Record, default_label: str) -> Record:
    """The document of an `eval`, laid out as that of a `compare` with one method."""
    label = document.get("method", default_label)
    return {
        **document,
        "methods": [{**document, "method": label, "rank": 1}],
        "given_order": [label],
        "baseline": None,
        "summary": [{**row, "method": label} for row in document["summary"]],
        "pairs": [],
        "disagreements": [],
    }


def _settings(document: Record) -> Settings:
    given = dict(document["settings"])
    known = {field.name for field in fields(Settings)}
    for name in given:
        require(name in known, f"this version has no setting {shorten(repr(name))}")
    # In 0.2.0 only the summary tells whether `pair_thresholds` were given, and so asked for pairs.
    if "titles" not in document and given.get("pairs") is None:
        is_scored = any(_PAIR_METRIC.fullmatch(row["metric"]) for row in document["summary"])
        is_added = any(map(_PAIR_METRIC.fullmatch, given.get("metrics", ())))
        if is_scored and not is_added:
            given["pairs"] = "vggt"
    # 0.1.0 showed `--summary-only` only by leaving out the images.
    if "summary_only" not in given and not given.get("only_submitted"):
        given["summary_only"] = "images" not in document
    try:
        return Settings(**given)
    except InputError as error:
        raise DamagedError(f"in its settings, {error}") from None


def _titles(document: Record, settings: Settings) -> dict[str, str]:
    if "titles" in document:
        return dict(document["titles"])
    printed = settings.dataset.scenes
    return {row["group"]: printed.get(row["group"], row["group"]) for row in document["summary"]}


def _scenes(titles: Record, bands: Sequence[DepthBand]) -> list[str]:
    """For exports that do not list them. A query list within a scene is called `scene/list`."""
    if MEAN not in titles:
        return []
    others = {MEAN, ALL, *(band.group for band in bands)}
    return [group for group in titles if group not in others and "/" not in group]


def _sole_group(document: Record, titles: Record) -> str | None:
    parts: list[str] = [group for group in titles if group not in (MEAN, ALL)]
    if "sole_group" in document:
        stated: str | None = document["sole_group"]
        require(stated is None or [stated] == parts, "sole_group is not the only group")
        return stated
    if len(parts) != 1:
        return None
    sizes = {
        group: max((row["n"] for row in document["summary"] if row["group"] == group), default=0)
        for group in (parts[0], ALL)
    }
    return parts[0] if sizes[parts[0]] == sizes[ALL] else None


def _given_order(document: Record) -> list[str]:
    """Exports that do not state it have it in their pairs or, with a baseline, in `methods`."""
    listed = [entry["method"] for entry in document["methods"]]
    if "given_order" in document:
        order = list(document["given_order"])
    elif document.get("baseline") is None:
        paired = [pair[side] for pair in document["disagreements"] for side in "ab"]
        order = list(dict.fromkeys([*paired, *listed]))
    else:
        order = listed
    require(sorted(order) == sorted(listed), "the order of the methods does not fit their list")
    return order


def _method(entry: Record, document: Record, images: pd.DataFrame | None) -> Method:
    label = entry["method"]
    rows = [row for row in document["summary"] if row["method"] == label]
    require(rows, "the summary lacks a method")
    if images is None:
        images = pd.DataFrame()
    else:
        if "method" in images:
            images = images[images["method"] == label].drop(columns="method")
        images = images.reset_index(drop=True)
    return Method(
        label=label,
        summary=tables.summary(rows),
        images=images,
        counts=entry["counts"],
        group_counts=entry.get("group_counts", {}),
        run_count=entry.get("run_count", max(row.get("runs", 1) for row in rows)),
        run_sources=entry.get("run_sources", ()),
        coverage_percent=entry.get("coverage_percent"),
        notes=entry.get("notes", document["notes"]),
        remarks=entry.get("remarks", ()),
        fits=entry.get("fits", ()),
        warnings=[_finding(warning) for warning in entry.get("warnings", ())],
    )


def _record(record_type: Any, entry: Record) -> Any:
    """Keys that the dataclass lacks are derived from the others, or come from a later version."""
    names = [field.name for field in fields(record_type)]
    return record_type(**{name: entry[name] for name in names if name in entry})


def _finding(entry: Record) -> Finding:
    """The JSON has the whole sentence, from which the place and the examples come off again."""
    code = entry["code"]
    require(code in _CODES, f"this version has no warning {shorten(repr(code))}")
    sentence = entry["message"]
    marker = "\0"
    frame = Finding(
        _CODES[code], marker, entry["file"], tuple(entry["lines"]), tuple(entry["names"])
    )
    place, _, examples = str(frame).partition(marker)
    finding = replace(frame, message=sentence.removeprefix(place).removesuffix(examples))
    return finding if str(finding) == sentence else Finding(frame.code, sentence)


def _check_methods(document: Record, settings: Settings) -> None:
    entries = document["methods"]
    listed = {entry["method"] for entry in entries}
    require(entries and len(listed) == len(entries), "methods is empty, or repeats a label")
    ranks = sorted(entry["rank"] for entry in entries)
    require(ranks == list(range(1, len(entries) + 1)), "the ranks do not count from 1")
    require(document.get("baseline") in {None, *listed}, "the baseline is none of the methods")
    named = {row["method"] for row in document["summary"]}
    named |= {pair[side] for pair in document["disagreements"] for side in "ab"}
    require(named <= listed, "a row names a method that is not listed")
    if settings.only_submitted:
        require(all("left_out" in entry["counts"] for entry in entries), "counts lacks left_out")


def _check_summary(document: Record, settings: Settings, titles: Record) -> None:
    rows = document["summary"]
    keys = {(row["method"], row["group"], row["metric"]) for row in rows}
    require(len(keys) == len(rows), "the summary repeats a row")
    groups = {row["group"] for row in rows}
    require(ALL in titles and groups <= titles.keys(), "the summary's groups do not fit")
    metrics = {metric.name: metric for metric in metrics_for(settings)}
    for row in rows:
        name = row["metric"]
        if name not in metrics:
            raise DamagedError(f"its settings give no metric {shorten(repr(name))}")
        if row["value"] is None and metrics[name].is_accuracy:
            raise DamagedError(f"{name} has no value")


def _check_ranking(scores: Scores) -> None:
    metrics = scores.metrics
    usable = [metric.name for metric in metrics if metric.better != "neither"]
    require(scores.rank_by in usable, "the summary lacks the metric that ranks")
    require(any(metric.is_solved_share for metric in metrics), "the summary has no accuracy")
