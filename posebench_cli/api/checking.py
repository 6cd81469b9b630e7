"""The entry point of `posebench check`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from posebench_cli.benchmarks import SceneUpload
from posebench_cli.checks import failed_queries, model, scene_upload, suite, upload
from posebench_cli.findings import Code, Finding, InputError
from posebench_cli.formats import files
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.results.checks import CheckResult
from posebench_cli.running import SERIAL, Runner
from posebench_cli.scoring.load import matched_scenes, scenes, sources
from posebench_cli.scoring.load.sources import QueriesLike
from posebench_cli.scoring.measure import align
from posebench_cli.scoring.measure.cameras_and_points import equip
from posebench_cli.settings import DEFAULTS, Settings


def check(
    submission: PosesLike,
    reference: PosesLike | None = None,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    runner: Runner = SERIAL,
) -> CheckResult:
    """List every fault of a submission, and of the reference if there is one."""
    result = CheckResult(settings=settings)
    counts = Counter[str]()
    has_names = reference is not None or bool(sources.labelled_lists(queries))
    submission = scenes.of_upload(submission, settings)
    server = settings.dataset.scene_upload
    scene_names = []
    for scene in matched_scenes.load(
        reference, [submission], queries, settings, collect_faults=True, allows_lost_runs=True
    ):
        scene_names.append(scene.name)
        submitted = scene.runs[0].submission
        result.faults.extend([*submitted.faults, *suite.of_submission(submitted, settings)])
        result.warnings.extend(submitted.warnings)
        counts["poses"] += len(submitted.names)
        counts["invalid"] += int((~submitted.cam_from_world.valid).sum())
        if has_names:
            counts.update(_check_names(scene, result))
        if server:
            _check_scene_upload(scene, server, result)
        elif (reference is None and has_names) or settings.dataset.uploaded:
            _check_upload(scene, result)
        if reference is not None:
            _check_reference(scene, result, runner)
    if server and reference is None and any(scene_names) and not settings.scenes:
        result.warnings.extend(scene_upload.completeness(scene_names, server))
    if server and not has_names:
        result.unchecked.append("missing frames, convention and frame (give a reference)")
    elif not has_names:
        result.unchecked.extend(["names (give a reference or --queries)", "convention and frame"])
    elif reference is None:
        result.unchecked.append("convention and frame (give a reference)")
    result.counts.update(counts)
    # Several scenes say the same.
    unchecked = list(dict.fromkeys(result.unchecked))
    name_rules = list(dict.fromkeys(result.name_rules))
    faults = list(dict.fromkeys(result.faults)) if server else result.faults
    return replace(result, faults=faults, unchecked=unchecked, name_rules=name_rules)


def _check_names(scene: MatchedScene, result: CheckResult) -> dict[str, int]:
    (run,) = scene.runs
    result.faults.extend(run.faults)
    if not any(fault.code == Code.NO_MATCH for fault in run.faults):
        result.faults.extend(
            [
                *failed_queries.unknown_names(run),
                *failed_queries.missing_queries(scene.queries, run),
            ]
        )
    result.warnings.extend([*scene.warnings, *run.warnings])
    return {"queries": len(run.rows), "missing": int(run.missing.sum()), "extra": run.extra}


def _check_upload(scene: MatchedScene, result: CheckResult) -> None:
    """`eval` takes any form, so another than the plain one is a fault only for a known server."""
    (run,) = scene.runs
    has_server = result.settings.dataset.uploaded
    found = []
    if not upload.can_judge(run.submission):
        result.unchecked.append("the file's form (give its path)")
    elif not run.submission.faults:
        found += upload.form(run.submission)
    if (run.rows >= 0).any():
        rules = upload.name_rules(scene.queries, run)
        found += upload.names(run.submission, rules, has_server)
        result.name_rules.extend(rules[:1])
        if rules:  # Dropping the folders is what such a server asks for.
            result.warnings[:] = [w for w in result.warnings if w.code != Code.LOOSE_NAMES]
    if has_server:
        result.faults.extend(found)
    elif upload.is_bare_list(run.submission):
        result.warnings.extend(found)


def _check_scene_upload(scene: MatchedScene, server: SceneUpload, result: CheckResult) -> None:
    submitted = scene.runs[0].submission
    if not (submitted.names or submitted.faults):
        return
    if files.is_file(Path(submitted.source)):
        result.faults.extend(scene_upload.form(submitted, scene.name, server))
    else:
        result.unchecked.append("the file's form (give its path)")


def _check_reference(scene: MatchedScene, result: CheckResult, runner: Runner) -> None:
    settings = result.settings
    result.faults.extend(suite.of_agreement(scene, _with_offset_scaled(scene, settings), settings))
    if not (scene.reference.has_orientations and scene.runs[0].submission.has_orientations):
        result.unchecked.append("convention and frame (a file has no orientations)")
    result.faults.extend([*scene.faults, *suite.of_reference(scene.reference, settings)])
    try:
        equipped = equip(scene, settings)
        result.faults.extend(model.observations(equipped, settings, runner))
    except InputError as error:
        result.faults.append(Finding(Code.UNREADABLE, str(error)))
        return
    result.warnings.extend(equipped.warnings[len(scene.warnings) :])
    if equipped.supply is None:
        first_sentence = equipped.why_no_points.split(". ")[0]
        result.unchecked.append(f"the reference's points ({first_sentence})")


def _with_offset_scaled(scene: MatchedScene, settings: Settings) -> Estimates:
    """Only a fit tells how long the sensor's offset is in the submission's unit."""
    (run,) = scene.runs
    if not (settings.sensor_offset and settings.align == "sim3"):
        return run
    quick = align.for_fit(scene, replace(settings, no_intervals=True))
    try:
        return align.placed(run, align.align_run(scene, run, scene.queries, quick))
    except InputError:
        return run  # The other checks say what is wrong with it.
