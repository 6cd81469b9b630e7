"""What `uncertainty` prints."""

from typing import Any

import numpy as np
import pandas as pd

from posebench_cli.errors.words import ALL
from posebench_cli.findings import counted
from posebench_cli.metrics.floor_kinds import BUNDLE, FIXED_MAP, Floor
from posebench_cli.output import text
from posebench_cli.output.text import significant
from posebench_cli.results.floors import QUANTILES, ReferenceUncertainty

_WORST_IMAGES = 5
_MOST_CAMERAS = 8


def render(result: ReferenceUncertainty) -> str:
    return text.paragraphs(
        _quantiles(result),
        _worst_in_fixed_map(result),
        _worst_in_bundle(result),
        _cameras(result),
        [_counts(result)],
        *_verdicts(result),
        [result.signature],
    )


def _quantiles(result: ReferenceUncertainty) -> list[str]:
    rows = [
        [row["metric"], row["group"], f"{row['n']:,}", *(significant(row[q]) for q in QUANTILES)]
        for row in result.summary.to_dict("records")
    ]
    return _table(["metric", "group", "n", *QUANTILES], rows, left=2)


def _worst_in_fixed_map(result: ReferenceUncertainty) -> list[str]:
    rows = [
        [*_radii(image, FIXED_MAP), f"{image['num_inliers']:,}"]
        for image in _worst(result, FIXED_MAP)
    ]
    return _table(["worst images", *FIXED_MAP.radii, "inliers"], rows)


def _worst_in_bundle(result: ReferenceUncertainty) -> list[str]:
    rows = [_radii(image, BUNDLE) for image in _worst(result, BUNDLE)]
    return _table(["worst in the bundle", BUNDLE.pixels, "position", "rotation_deg"], rows)


def _worst(result: ReferenceUncertainty, floor: Floor) -> list[dict[Any, Any]]:
    if floor.pixels not in result.images:
        return []
    known = result.images.dropna(subset=floor.pixels)
    worst = known.nlargest(_WORST_IMAGES, floor.pixels)
    if len(result.cam_from_world) > 1:  # Scenes share their images' names.
        worst = worst.assign(name=worst["group"] + ":" + worst["name"])
    return worst.to_dict("records")


def _radii(image: dict[Any, Any], floor: Floor) -> list[str]:
    return [image["name"], *(significant(image[radius]) for radius in floor.radii)]


def _cameras(result: ReferenceUncertainty) -> list[str]:
    cameras = result.cameras.dropna(subset=["focal_px", "focal_margin_px"])
    if len(cameras) > _MOST_CAMERAS:
        return [_many_cameras(cameras)]
    rows = [
        [
            f"{camera['scene']} {camera['camera']}".strip(),
            f"{camera['images']:,}",
            f"{camera['focal_px']:.1f}",
            _margin(camera["focal_margin_px"]),
        ]
        for camera in cameras.to_dict("records")
    ]
    return _table(["camera", "images", "focal_px", "95 % margin"], rows)


def _margin(margin_px: float) -> str:
    return f"+- {significant(margin_px, 2)}" if np.isfinite(margin_px) else "not fixed"


def _many_cameras(cameras: pd.DataFrame) -> str:
    focals_px = cameras["focal_px"].to_numpy(float)
    margins_percent = 100 * cameras["focal_margin_px"].to_numpy(float) / focals_px
    known = margins_percent[np.isfinite(margins_percent)]
    sentences = [
        f"{counted(len(cameras), 'camera')} have focal lengths from {focals_px.min():.1f} to "
        f"{focals_px.max():.1f} px."
    ]
    if len(known):
        sentences.append(
            f"Their 95 % margins are {significant(float(np.median(known)), 2)} % at the median, "
            f"and at most {significant(known.max(), 2)} %."
        )
    if len(known) < len(cameras):
        unfixed = len(cameras) - len(known)
        sentences.append(f"The observations do not fix {unfixed:,} of the focal lengths.")
    return " ".join([*sentences, "--json has each."])


def _table(titles: list[str], rows: list[list[str]], left: int = 1) -> list[str]:
    return text.columns([titles, *rows], left) if rows else []


def _counts(result: ReferenceUncertainty) -> str:
    lacking = []
    for floor, reasons in result.reasons.items():
        phrase = f"{result.num_without(floor):,} without a {floor.title}"
        lacking.append(f"{phrase} ({reasons})" if reasons else phrase)
    images = counted(result.counts["queries"], "image")
    return f"{images} ({result.query_origin}): {', '.join(lacking)}."


def _verdicts(result: ReferenceUncertainty) -> list[list[str]]:
    """A paragraph for each floor."""
    if result.summary.empty:
        return [["No image has a floor, so this model cannot tell how far it can be trusted."]]
    of_fixed_map = [
        f"The {FIXED_MAP.title} is for {FIXED_MAP.case}. It cannot see the map's own error.",
        _supported_thresholds(result, FIXED_MAP),
    ]
    of_bundle = [f"The {BUNDLE.title} is for {BUNDLE.case}. It is an estimate, not a bound."]
    if BUNDLE in result.reasons:
        of_bundle += [_supported_thresholds(result, BUNDLE), *_pair_threshold(result)]
    else:
        of_bundle.append("  --no-bundle leaves it out.")
    return [of_fixed_map, of_bundle]


def _supported_thresholds(result: ReferenceUncertainty, floor: Floor) -> str:
    overall = result.summary[result.summary["group"] == ALL].set_index("metric")["q95"]
    if floor.pixels not in overall:
        return "  No image has one."
    pixels, position, degrees = (significant(overall[radius], 2) for radius in floor.radii)
    return (
        f"  The tightest thresholds that 95 % of these images support are {pixels} px and "
        f"{position}/{degrees} (position/degrees)."
    )


def _pair_threshold(result: ReferenceUncertainty) -> list[str]:
    floor_deg = result.pair_floor_deg
    if floor_deg is None:
        return []
    sentence = f"  The tightest for the pair metrics is {significant(floor_deg, 2)} degrees"
    by_scene = result.pair_floors_deg
    if len(by_scene) > 1:
        sentence += f", which {max(by_scene, key=by_scene.__getitem__)} sets"
    return [f"{sentence}."]
