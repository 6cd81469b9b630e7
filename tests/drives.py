"""A simulated camera that looks one way and takes ten frames a second, for exact answers.

It is upside down, since a reference that has only the identity has no orientations.
"""

import re

import numpy as np

FRAMES = np.arange(200)
FIRST_STAMP_S = 1_400_000_000
MATCHINGS = ["by time", "by time, to a faster reference", "by listed stamps", "by index"]


def centres(frames, errors=0.0):
    """On a helix, each this far off along z. All frames are equally far apart."""
    turn = np.asarray(frames) / 20
    return np.c_[5 * np.cos(turn), 5 * np.sin(turn), turn + errors]


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    return path


def stamps(frames):
    return [f"{FIRST_STAMP_S + frame / 10:.3f}" for frame in frames]


def tum(path, frames=FRAMES, errors=0.0):
    poses = zip(stamps(frames), centres(frames, errors), strict=True)
    return write(path, ([stamp, *centre, 0, 0, 1, 0] for stamp, centre in poses))


def kitti(path, frames=FRAMES, errors=0.0, indexed=False):
    rows = [np.c_[np.diag([-1, -1, 1]), centre].ravel() for centre in centres(frames, errors)]
    if indexed:
        rows = [[frame, *row] for frame, row in zip(frames, rows, strict=True)]
    return write(path, rows)


def signature_without_steps(result):
    """The RPE's steps are the one part of a signature that follows the submission."""
    return re.sub(r"\|steps:\w+", "", result.signature)


def matched(how, folder, frames, errors=0.0):
    """A reference, a run and perhaps a list of queries, for one of `MATCHINGS`."""
    reference, run = folder / "truth.txt", folder / "run.txt"
    if how == "by index":
        return kitti(reference), kitti(run, frames, errors, indexed=True), None
    truth = np.arange(0, 199.1, 0.25) if "faster" in how else FRAMES
    listed = write(folder / "list.txt", zip(stamps(FRAMES))) if "listed" in how else None
    return tum(reference, truth), tum(run, frames, errors), listed
