"""Published results on 7-Scenes or 12-Scenes, and what the statistics make of them."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import fft, stats
from scipy.spatial.transform import Rotation

from posebench_cli.stats.intervals import Interval
from posebench_cli.stats.statistic import MEDIAN, SHARE
from tests.simulations.estimates import between, design_of_names, estimate_of

THRESHOLDS = [(0.01, 1), (0.02, 2), (0.05, 5), (0.1, 10), (0.25, 2), (0.5, 5)]
PLAIN_LEAD = 0.3


class Scene(NamedTuple):
    names: tuple
    errors: list
    """Each method's (2, images) metres and degrees."""

    def estimates(self, statistic, scores_of, rows=slice(None)):
        laid_out = design_of_names(tuple(np.array(self.names)[rows]))
        own = (errors[:, rows] for errors in self.errors)
        return [estimate_of(statistic, scores_of(x), laid_out) for x in own]

    def accuracies(self, threshold, rows=slice(None)):
        return self.estimates(SHARE, lambda errors: (errors.T / threshold).max(axis=1), rows)

    def medians(self):
        return self.estimates(MEDIAN, lambda errors: errors[0])


def _read(path):
    rows = [line.split() for line in path.read_text().splitlines()]
    return {row[0].replace("-frame", "/frame"): row[1:8] for row in rows if row}


def _cameras(poses, names):
    numbers = np.array([poses.get(name, [1, 0, 0, 0, 1e9, 0, 0]) for name in names], dtype=float)
    world_from_cam = Rotation.from_quat(numbers[:, [1, 2, 3, 0]]).inv()
    return world_from_cam, -world_from_cam.apply(numbers[:, 4:])


def scene(reference, estimates):
    truth = _read(reference)
    names = tuple(sorted(truth))
    turns, centres = _cameras(truth, names)
    errors = []
    for path in estimates:
        own_turns, own_centres = _cameras(_read(path), names)
        metres = np.linalg.norm(own_centres - centres, axis=1)
        errors.append(np.array([metres, np.degrees((own_turns.inv() * turns).magnitude())]))
    return Scene(names, errors)


@cache
def scenes(real):
    root = real / "7scenes"
    found = []
    for path in sorted(root.glob("reference/*_test.txt")):
        name = path.stem.removesuffix("_test")
        estimates = [*root.glob(f"estimates/{name}_*"), *root.glob(f"dfnet/{name}.txt")]
        found.append(scene(path, sorted(estimates)))
    return found


def _overlap(a, b):
    return a.low <= b.high and b.low <= a.high


def contests(every):
    """Each pair's difference at each threshold, and whether their intervals overlap."""
    return [
        (between(SHARE, a, b), _overlap(a.interval, b.interval))
        for each in every
        for threshold in THRESHOLDS
        for a, b in combinations(each.accuracies(threshold), 2)
    ]


def contests_of_medians(every):
    pairs = (pair for each in every for pair in combinations(each.medians(), 2))
    return [(between(MEDIAN, a, b), _overlap(a.interval, b.interval)) for a, b in pairs]


def significant_plain_wins(found):
    return [x.p_value <= 0.05 for x, _ in found if abs(x.value) >= PLAIN_LEAD]


def ties_of_separate_intervals(found):
    return [x.p_value > 0.05 for x, overlap in found if not overlap]


def _agree(first, second):
    """Whether two independent intervals allow their values to be equal."""
    low, high = sorted([first, second], key=lambda each: each.value)
    return high.value - low.value <= np.hypot(low.high - low.value, high.value - high.low)


def plain_difference(a, b):
    """Of (n,) passes, by six cosines and Student's t. It shares no code with the product."""
    gaps = a.astype(float) - b
    power = np.mean(fft.dct(gaps, norm="ortho")[1:7] ** 2)
    variance = (max(power, gaps.var()) + 2 / len(gaps)) / len(gaps)
    margin = stats.t.ppf(0.975, 6) * np.sqrt(variance)
    return Interval(gaps.mean(), gaps.mean() - margin, gaps.mean() + margin, np.nan)


def agreements_of_sequences(every):
    """Whether two sequences of a scene agree on a method's accuracy, and on a difference.

    The threshold is the one that 70 % of the pair's errors pass. The third list is for the
    plain difference.
    """
    of_accuracies = []
    of_differences = []
    of_plain = []
    for each in every:
        folders = np.array([name.rpartition("/")[0] for name in each.names])
        sequences = [folders == folder for folder in np.unique(folders)]
        for errors in combinations(each.errors, 2) if len(sequences) > 1 else ():
            metres = np.quantile([own[0] for own in errors], 0.7)
            pair = Scene(each.names, errors)
            found = [pair.accuracies((metres, np.inf), rows) for rows in sequences]
            for first, second in combinations(found, 2):
                of_accuracies.append(_agree(first[0].interval, second[0].interval))
                of_differences.append(_agree(between(SHARE, *first), between(SHARE, *second)))
            plain = [plain_difference(*(x[0, rows] < metres for x in errors)) for rows in sequences]
            of_plain += [_agree(*two) for two in combinations(plain, 2)]
    return of_accuracies, of_differences, of_plain
