"""The entry point of `posebench uncertainty`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats
from posebench_cli.findings import a_few
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching.queries import MEAN
from posebench_cli.pipeline import guard
from posebench_cli.pipeline.groups import Groups, of_scenes
from posebench_cli.pipeline.load import load
from posebench_cli.pipeline.sources import QueriesLike
from posebench_cli.records import digest
from posebench_cli.results import public
from posebench_cli.results.floors import QUANTILES, ReferenceUncertainty
from posebench_cli.running import SERIAL, Runner
from posebench_cli.settings import DEFAULTS, Settings
from posebench_cli.uncertainty import floors


def reference_uncertainty(
    reference: PosesLike,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    runner: Runner = SERIAL,
) -> ReferenceUncertainty:
    """How well each reference pose is known, from the model's own observations."""
    settings = replace(settings, uncertainty=True)
    subsamples = settings.method == "subsample"
    chosen = {}
    tables = []
    covariances = []
    warnings = []
    contents: list[str | Floats] = []
    with guard.guarding(reference, [], settings):
        for scene in load(reference, [], queries, settings):
            chosen[scene.name] = scene.queries
            model = scene.reference
            warnings += [*scene.warnings, *model.structure.warnings]
            scene_table, scene_covariances = floors.measure(
                model, scene.queries.images, settings, subsamples=subsamples, runner=runner
            )
            tables.append(scene_table)
            covariances.append(scene_covariances)
            noise = digest.of_rounded(scene_table["noise_px"].to_numpy(float))
            contents += [*scene.queries.names, scene.truth.rows, noise]

    groups = of_scenes(chosen, settings)
    table = pd.concat(tables, ignore_index=True)
    names = [name for each in chosen.values() for name in each.names]
    origins = list(dict.fromkeys(each.origin for each in chosen.values()))
    return ReferenceUncertainty(
        images=pd.DataFrame({"name": names, "group": groups.labels}).join(table),
        covariances=np.concatenate(covariances),
        summary=_quantiles(table.drop(columns=["status", "noise_px", "num_inliers"]), groups),
        signature=settings.signature(digest.of(*contents), len(table)),
        settings=public.settings(settings) if settings.summary_only else settings,
        query_origin=public.ORIGIN if settings.summary_only else a_few(origins, 2),
        warnings=[] if settings.summary_only else warnings,
    )


def _quantiles(radii: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    records = []
    for radius in radii:
        values = radii[radius].to_numpy(float)
        for group in groups.rows:
            rows = groups.scored_rows(group, values[None])
            if group != MEAN and len(rows):
                quantiles = np.quantile(values[rows], list(QUANTILES.values()))
                records.append((group, radius, len(rows), *quantiles))
    return pd.DataFrame(records, columns=["group", "metric", "n", *QUANTILES])
