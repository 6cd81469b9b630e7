"""The steps over which the RPE is taken: so many poses, metres or seconds along the reference."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posebench_cli import digest
from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.findings import InputError
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.names import sequence_ids
from posebench_cli.settings import Settings

_LEAST_SHARED_STEPS = 3
_ROUNDING_S = 1e-5
"""Twenty frames at 20 Hz are a second, however their stamps were rounded."""


class Steps(NamedTuple):
    """Each step leads from the query in `firsts` to the one in `lasts`."""

    firsts: Ints
    lasts: Ints
    are_shared: bool
    """Whether the steps skip some of the run's poses, because other methods lack them."""


def of_run(
    scene: MatchedScene, run: Estimates, partners: Sequence[Estimates], settings: Settings
) -> Steps:
    """Steps join poses that every method has. Else one with fewer poses would get longer steps."""
    own = run.cam_from_world.valid
    shared = np.logical_and.reduce([each.cam_from_world.valid for each in partners])
    firsts, lasts = _between(scene, shared, settings)
    if (own == shared).all():
        return Steps(firsts, lasts, are_shared=False)
    if len(firsts) >= _LEAST_SHARED_STEPS:
        return Steps(firsts, lasts, are_shared=True)
    _, unit = settings.delta_parts
    if unit:  # Metres and seconds are the same at any rate of output.
        return Steps(*_between(scene, own, settings), are_shared=False)
    return Steps(firsts[:0], lasts[:0], are_shared=True)


def fingerprint(scene: MatchedScene, firsts: Ints, lasts: Ints) -> str:
    """A digest of the reference's images at which the steps start and end; empty without steps."""
    if not len(firsts):
        return ""
    return digest.of(*(scene.queries.names[query] for query in [*firsts, *lasts]))


def by_sequence(scene: MatchedScene, rows: Ints) -> list[Ints]:
    """A trajectory is one sequence, whatever its poses are called. Otherwise each folder is."""
    if scene.is_trajectory:
        return [rows]
    sequences = sequence_ids(scene.queries.names)[rows]
    return np.split(rows, np.flatnonzero(np.diff(sequences)) + 1)


def travelled(centres: Floats) -> Floats:
    """(n,): the length of the path up to each of its (n, 3) points."""
    strides = np.linalg.norm(np.diff(centres, axis=0), axis=-1)
    return np.cumsum(np.append(0, strides))[: len(centres)]


def _between(scene: MatchedScene, posed: Bools, settings: Settings) -> tuple[Ints, Ints]:
    """The first and the last query of each step. The steps do not overlap."""
    marks = [_marks(scene, rows, settings) for rows in by_sequence(scene, np.flatnonzero(posed))]
    firsts = np.concatenate([of_sequence[:-1] for of_sequence in marks])
    lasts = np.concatenate([of_sequence[1:] for of_sequence in marks])
    return firsts, lasts


def _marks(scene: MatchedScene, rows: Ints, settings: Settings) -> Ints:
    """Those of one sequence's rows at which a step starts or ends."""
    size, unit = settings.delta_parts
    if not unit or not len(rows):
        return rows[:: int(size) or 1]
    if unit == "m":
        return rows[_spaced(travelled(scene.truth.centres[rows]), size)]
    if scene.queries.times_s is None:
        raise InputError(
            f"{scene.reference.source}: --delta {settings.delta} needs timestamps. "
            "Give them with --times, or count poses or metres"
        )
    least_s = max(size - _ROUNDING_S, size / 2)
    return rows[_spaced(scene.queries.times_s[rows], least_s)]


def _spaced(rising: Floats, distance: float) -> list[int]:
    """Indices into `rising`: 0, and then each time the first that is `distance` further on."""
    following = np.searchsorted(rising, rising + distance).tolist()
    found = [0]
    while (place := max(following[found[-1]], found[-1] + 1)) < len(rising):
        found.append(place)
    return found
