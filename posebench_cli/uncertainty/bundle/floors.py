"""Each image's bundle floor, each camera's margin, and the floor of the pair metrics."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.metrics.floor_kinds import BUNDLE, BUNDLE_STATUS, LEVEL
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.running import SERIAL, Runner
from posebench_cli.settings import Settings
from posebench_cli.uncertainty.bundle import gauge, lenses, limits, network, resampling, unknowns
from posebench_cli.uncertainty.linearisation import linearise
from posebench_cli.uncertainty.radii import MAX_ROTATION_DEG, pose_changes, radius
from posebench_cli.uncertainty.replicates import shifts_px

_CAMERA_COLUMNS = ["camera", "images", "focal_px", "focal_margin_px"]
# A pixel floor of this many focal lengths is past what the linearisation can tell.
_MAX_FOCAL_LENGTHS = 1
_MAX_REPLICATES = 1000
_MAX_IMAGE_REPLICATES = 200_000
_LEAST_REPLICATES = 256
_PAIRS = 20_000
# A focal length whose deviation is still this share of its prior is not fixed.
_MOST_OF_PRIOR = 0.8


@dataclass(frozen=True, eq=False, kw_only=True)
class BundleFloors:
    table: pd.DataFrame
    """A row an image: its status, and its radii, which are NaN unless that is `ok`."""
    covariances: Floats
    """(images, 6, 6), of (dtheta, dc) about the stored pose, after the alignment."""
    cameras: pd.DataFrame
    """A row for each camera of those images. They count from 1, in the order of the names.
    The margin is infinite where the observations do not fix the focal length."""
    pair_floor_deg: float = math.nan
    why_left_out: str = ""
    """Empty too for images without observations. They have no floor of any kind to warn of."""


def measure(
    reference: PoseSet, images: Ints, settings: Settings, runner: Runner = SERIAL
) -> BundleFloors:
    """The whole model is resampled, and each replicate is aligned on these images."""
    if not reference.structure:
        return _left_out(["no_observations"] * len(images), "")
    try:
        limits.require_small_enough(reference)
        with np.errstate(all="ignore"):
            return _measure(reference, images, settings, runner)
    except limits.LeftOutError as reason:
        return _left_out(["left_out"] * len(images), str(reason))
    except np.linalg.LinAlgError:
        return _left_out(["left_out"] * len(images), "the model's equations are singular")


def _left_out(statuses: list[str], why: str) -> BundleFloors:
    return BundleFloors(
        table=pd.DataFrame({BUNDLE_STATUS: statuses} | dict.fromkeys(BUNDLE.radii, np.nan)),
        covariances=np.full((len(statuses), 6, 6), np.nan),
        cameras=pd.DataFrame(columns=_CAMERA_COLUMNS),
        why_left_out=why,
    )


def _why_no_network(of_queries: set[str], of_model: set[str]) -> str:
    if of_queries == {"no_observations"}:
        return ""
    if of_model == {"exact_observations"}:
        return "the model's observations were written from its projections"
    return f"fewer than {limits.MIN_IMAGES} images are connected by usable observations"


def _measure(reference: PoseSet, images: Ints, settings: Settings, runner: Runner) -> BundleFloors:
    part, all_statuses = network.read(reference, runner)
    statuses = np.array(all_statuses, object)[images]
    if part is None:
        return _left_out(list(statuses), _why_no_network(set(statuses), set(all_statuses)))
    network.require_parallax(part)
    rng = np.random.default_rng(settings.seed)
    count = _num_replicates(len(part.images), settings)
    replicates = resampling.resample(part, unknowns.choose(part), count, rng, runner)

    asked = np.isin(part.images, images)
    aligns_on_asked = asked.sum() >= limits.MIN_IMAGES and not settings.align_on
    anchors = asked if aligns_on_asked else np.ones(len(asked), bool)
    # The regions' estimate is noisy, and real residuals are never better than independent ones.
    # So each figure is the larger of the two.
    both = [replicates.by_region, replicates.independent]
    motions = [
        gauge.aligned(gauge.in_world(steps, part.rotations), part.centres, anchors)
        for steps in both
    ]
    indices = pd.Index(part.images).get_indexer(pd.Index(images))
    connected = np.flatnonzero(indices >= 0)

    def measure_one(position: int) -> tuple[Floats, Floats]:
        index = indices[connected[position]]
        return _image_floor(reference, part, index, [each[index] for each in motions], settings)

    radii = np.full((len(images), len(BUNDLE.radii)), np.nan)
    covariances = np.full((len(images), 6, 6), np.nan)
    measured = runner.map(measure_one, len(connected), "measuring")
    for row, (image_radii, covariance) in zip(connected, measured, strict=True):
        floor_px, _, rotation_deg = image_radii
        most_px = _MAX_FOCAL_LENGTHS * part.cameras[indices[row]].focal_px
        if floor_px < most_px and rotation_deg < MAX_ROTATION_DEG:
            radii[row] = image_radii
            covariances[row] = covariance
        else:
            statuses[row] = "weakly_held"

    table = pd.DataFrame(radii, columns=BUNDLE.radii)
    table.insert(0, BUNDLE_STATUS, list(statuses))
    held = np.unique(indices[statuses == "ok"])
    return BundleFloors(
        table=table,
        covariances=covariances,
        cameras=_cameras(part, asked, [steps[:, resampling.FOCAL] for steps in both]),
        pair_floor_deg=max(_pair_floor_deg(each, part.centres, held, rng) for each in motions),
    )


def _num_replicates(num_images: int, settings: Settings) -> int:
    affordable = max(_MAX_IMAGE_REPLICATES // num_images, _LEAST_REPLICATES)
    return min(settings.resamples, _MAX_REPLICATES, affordable)


def _image_floor(
    reference: PoseSet, part: network.Network, index: int, motions: list[Floats], settings: Settings
) -> tuple[Floats, Floats]:
    """An image's radii and covariance, from its (6, count) motions of each kind."""
    problem = linearise(reference, int(part.images[index]), fixed_points=False)
    radii = []
    covariances = []
    for motion in motions:
        steps = np.concatenate([-part.rotations[index] @ motion[:3], motion[3:]])
        whitened = np.linalg.solve(problem.step_from_whitened, steps)
        moved_px = shifts_px(problem, whitened.T, settings.pixel_error)
        radii.append(radius(np.array([moved_px, *pose_changes(steps.T)])))
        covariances.append(steps @ steps.T / steps.shape[1])
    return np.max(radii, axis=0), covariances[np.argmax(radii, axis=0)[0]]


def _cameras(part: network.Network, asked: Bools, log_focals: list[Floats]) -> pd.DataFrame:
    shares = radius(np.abs(log_focals)).max(axis=0)
    # Such a margin would only repeat the prior, as when no camera turns.
    is_unfixed = np.std(log_focals, axis=2).max(axis=0) > _MOST_OF_PRIOR * lenses.PRIORS["focal"]
    shares[is_unfixed] = np.inf
    focals_px = np.array([camera.focal_px for camera in part.cameras])
    numbers = unknowns.camera_numbers(part)
    counts = np.bincount(numbers)[numbers]
    columns = [numbers + 1, counts, focals_px, focals_px * shares]
    table = pd.DataFrame(dict(zip(_CAMERA_COLUMNS, columns, strict=True)))
    return table[asked].drop_duplicates("camera").reset_index(drop=True)


def _pair_floor_deg(
    motions: Floats, centres: Floats, held: Ints, rng: np.random.Generator
) -> float:
    """The error, in rotation or in the baseline's direction, that most pairs stay under."""
    if len(held) < 2:
        return math.nan
    drawn = rng.integers(len(held), size=_PAIRS)
    firsts = held[drawn]
    seconds = held[(drawn + rng.integers(1, len(held), _PAIRS)) % len(held)]
    replicates = np.arange(_PAIRS) % motions.shape[2]
    of_firsts = motions[firsts, :, replicates]
    relative = motions[seconds, :, replicates] - of_firsts
    baselines = centres[seconds] - centres[firsts]
    found = baselines + relative[:, 3:] - np.cross(of_firsts[:, :3], baselines)
    across = np.linalg.norm(np.cross(baselines, found), axis=1)
    directions_rad = np.arctan2(across, (baselines * found).sum(axis=1))
    errors_rad = np.maximum(np.linalg.norm(relative[:, :3], axis=1), directions_rad)
    return math.degrees(np.quantile(errors_rad, LEVEL))
