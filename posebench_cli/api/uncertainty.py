"""The entry point of `posebench uncertainty`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats
from posebench_cli.findings import Finding, raise_first
from posebench_cli.formats import inputs
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching.queries import QueriesLike, read_lists, select
from posebench_cli.pipeline.groups import of_scenes
from posebench_cli.records import digest
from posebench_cli.running import SERIAL, Runner
from posebench_cli.settings import DEFAULTS, Settings
from posebench_cli.uncertainty import floors

QUANTILES = {"min": 0.0, "median": 0.5, "q75": 0.75, "q95": 0.95, "max": 1.0}


@dataclass(frozen=True, eq=False)
class ReferenceUncertainty:
    images: pd.DataFrame
    """A row an image; NaN where `status` is not `ok`."""
    covariances: Floats
    """(images, 6, 6), over (dtheta in the camera's frame, dcentre in the world's)."""
    summary: pd.DataFrame
    """Quantiles of each radius, by group."""
    signature: str
    settings: Settings
    query_origin: str
    warnings: Sequence[Finding]

    @property
    def counts(self) -> dict[str, int]:
        return {"queries": len(self.images), "no_floor": int(self.images["floor_px"].isna().sum())}


def reference_uncertainty(
    reference: PosesLike,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    runner: Runner = SERIAL,
) -> ReferenceUncertainty:
    """How well each reference pose is known, from the model's own observations."""
    settings, lists = replace(settings, uncertainty=True), read_lists(queries)
    model = inputs.read_poses(reference)
    chosen = select(model, lists)
    raise_first(model.faults, chosen.faults)
    subsamples = settings.method == "subsample"
    table, covariances = floors.measure(
        model, chosen.images, settings, subsamples=subsamples, runner=runner
    )
    groups, records = of_scenes({"": chosen}), []
    for radius in table.columns.drop(["status", "noise_px", "num_inliers"]):
        values = table[radius].to_numpy(float)
        for group in groups.rows:
            rows, _ = groups.sample(group, values)
            if len(rows):
                quantiles = np.quantile(values[rows], list(QUANTILES.values()))
                records.append((group, radius, len(rows), *quantiles))
    noise = digest.of_rounded(table["noise_px"].to_numpy(float))
    content = digest.of(*chosen.names, model.cam_from_world[chosen.images].rows, noise)
    return ReferenceUncertainty(
        pd.DataFrame({"name": chosen.names, "group": groups.labels}).join(table),
        covariances,
        pd.DataFrame(records, columns=["group", "metric", "n", *QUANTILES]),
        settings.signature(content, len(table), scores=False),
        settings,
        chosen.origin,
        [*model.warnings, *chosen.warnings],
    )
