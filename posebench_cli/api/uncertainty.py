"""The entry point of `posebench uncertainty`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from posebench_cli import digest
from posebench_cli.analysis.groups import Groups, of_layouts
from posebench_cli.api.secret_floors import filtered_floors
from posebench_cli.arrays import Floats
from posebench_cli.errors.layout import Layout
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import Finding, a_few
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching.queries import Queries
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.floor import left_out
from posebench_cli.metrics.floor_kinds import (
    BUNDLE,
    BUNDLE_STATUS,
    FIXED_MAP,
    Floor,
    reasons_for_no_floor,
)
from posebench_cli.results.floors import (
    CAMERA_COLUMNS,
    COUNT_WITHOUT,
    QUANTILES,
    Distribution,
    ReferenceUncertainty,
)
from posebench_cli.running import SERIAL, Runner
from posebench_cli.scoring.load import secret_exceptions
from posebench_cli.scoring.load.matched_scenes import load
from posebench_cli.scoring.load.sources import QueriesLike
from posebench_cli.scoring.measure.floor import measure_bundle
from posebench_cli.scoring.measure.own_errors import layout_of
from posebench_cli.settings import DEFAULTS, Settings
from posebench_cli.uncertainty import bundle, floors

_MAX_GROUP_CURVES = 7
_CURVE_POINTS = 400
_NOT_RADII = ["status", "noise_px", "num_inliers", BUNDLE_STATUS]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Scene:
    """What is kept of a scene once its model is let go."""

    queries: Queries
    layout: Layout
    cam_from_world: Poses
    table: pd.DataFrame
    covariances: Floats
    of_bundle: bundle.BundleFloors | None
    warnings: Sequence[Finding]


def reference_uncertainty(
    reference: PosesLike,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    runner: Runner = SERIAL,
) -> ReferenceUncertainty:
    """How well each reference pose is known, from the model's own observations."""
    settings = replace(settings, uncertainty=True)
    runner = runner.discreet(settings.summary_only)
    with secret_exceptions.guarding(reference, [], settings):
        scenes = {
            scene.name: _measure(scene, settings, runner)
            for scene in load(reference, [], queries, settings)
        }
    result = _joined(scenes, settings)
    return filtered_floors(result) if settings.summary_only else result


def _measure(scene: MatchedScene, settings: Settings, runner: Runner) -> _Scene:
    model = scene.reference
    images = scene.queries.images
    warnings = [*scene.warnings, *model.structure.warnings]
    # The bundle comes first, so that its being left out does not wait for the other floor.
    of_bundle = None if settings.no_bundle else measure_bundle(scene, settings, runner)
    if of_bundle and of_bundle.why_left_out:
        warnings.append(left_out(of_bundle.why_left_out, model.source))
    subsamples = settings.method == "subsample"
    table, covariances = floors.measure(
        model, images, settings, subsamples=subsamples, runner=runner
    )
    return _Scene(
        queries=scene.queries,
        layout=layout_of(scene, digest="", has_ate=False),
        cam_from_world=scene.truth,
        table=table.join(of_bundle.table) if of_bundle else table,
        covariances=covariances,
        of_bundle=of_bundle,
        warnings=warnings,
    )


def _joined(scenes: Mapping[str, _Scene], settings: Settings) -> ReferenceUncertainty:
    layouts = [scene.layout for scene in scenes.values()]
    groups = of_layouts(layouts, {layout.name: len(layout) for layout in layouts}, {}, settings)
    labels = [label for x in scenes.values() for label in x.layout.labels(x.queries.labels)]
    table = pd.concat([scene.table for scene in scenes.values()], ignore_index=True)
    names = [name for scene in scenes.values() for name in scene.queries.names]
    images = pd.DataFrame({"name": names, "group": labels}).join(table)
    origins = list(dict.fromkeys(scene.queries.origin for scene in scenes.values()))
    bundles = {name: scene.of_bundle for name, scene in scenes.items() if scene.of_bundle}

    reasons = {FIXED_MAP: reasons_for_no_floor(table["status"])}
    if bundles:
        reasons[BUNDLE] = reasons_for_no_floor(table[BUNDLE_STATUS])
    lacking = {COUNT_WITHOUT[floor]: int(table[floor.pixels].isna().sum()) for floor in reasons}
    result = ReferenceUncertainty(
        summary=_quantiles(table.drop(columns=_NOT_RADII, errors="ignore"), groups),
        counts={"queries": len(table), **lacking},
        reasons=reasons,
        distributions=_distributions(images, list(reasons)),
        pair_floors_deg={
            name: each.pair_floor_deg
            for name, each in bundles.items()
            if not np.isnan(each.pair_floor_deg)
        },
        signature=settings.signature(_digest(scenes.values()), len(table)),
        settings=settings,
        query_origin=a_few(origins, 2),
        warnings=[warning for scene in scenes.values() for warning in scene.warnings],
        images=images,
        covariances=np.concatenate([scene.covariances for scene in scenes.values()]),
        cam_from_world={name: scene.cam_from_world for name, scene in scenes.items()},
    )
    if not bundles:
        return result
    covariances = np.concatenate([each.covariances for each in bundles.values()])
    return replace(result, bundle_covariances=covariances, cameras=_cameras(bundles))


def _digest(scenes: Iterable[_Scene]) -> str:
    contents: list[str | Floats] = []
    for scene in scenes:
        noise = digest.of_rounded(scene.table["noise_px"].to_numpy(float))
        contents += [*scene.queries.names, scene.cam_from_world.rows, noise]
    return digest.of(*contents)


def _cameras(bundles: Mapping[str, bundle.BundleFloors]) -> pd.DataFrame:
    records = [
        {"scene": scene, **camera}
        for scene, each in bundles.items()
        for camera in each.cameras.to_dict("records")
    ]
    return pd.DataFrame(records, columns=CAMERA_COLUMNS)


def _quantiles(radii: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    records = []
    for radius in radii:
        values = radii[radius].to_numpy(float)
        for group, places in groups.places.items():
            rows = places[~np.isnan(values[places])]
            if group != MEAN and len(rows):
                quantiles = np.quantile(values[rows], list(QUANTILES.values()))
                records.append((group, radius, len(rows), *quantiles))
    return pd.DataFrame(records, columns=["group", "metric", "n", *QUANTILES])


def _distributions(images: pd.DataFrame, kinds: Sequence[Floor]) -> list[Distribution]:
    """All share their thresholds. Groups that are too many to tell apart become one."""
    every_px = images[[floor.pixels for floor in kinds]].to_numpy(float)
    every_px = every_px[every_px > 0]
    if not len(every_px):
        return []
    thresholds_px = np.geomspace(every_px.min() / 1.5, every_px.max() * 1.5, _CURVE_POINTS)
    if images["group"].nunique() > _MAX_GROUP_CURVES:
        images = images.assign(group=ALL)
    found = []
    for floor in kinds:
        for group, rows in images.groupby("group", sort=False):
            floors_px = np.sort(rows[floor.pixels].dropna().to_numpy(float))
            if not len(floors_px):
                continue
            found.append(
                Distribution(
                    floor=floor,
                    group=str(group),
                    num_images=len(rows),
                    thresholds_px=thresholds_px,
                    percent=100 * np.searchsorted(floors_px, thresholds_px) / len(floors_px),
                )
            )
    return found
