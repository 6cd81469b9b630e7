"""What the bundle adjustment is free to change. Images may share a camera, or a rig."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from posebench_cli.arrays import Floats, Ints
from posebench_cli.uncertainty.bundle import lenses
from posebench_cli.uncertainty.bundle.network import Network

_PINHOLE = slice(0, 3)
_PRINCIPAL_POINT = slice(1, 3)
_OWN_SHARE = 0.5
"""How far one camera's principal point strays from that of its kind, over the latter's prior."""


@dataclass(frozen=True, eq=False)
class Unknowns:
    steps_from_unknowns: sparse.csr_array
    """(images * width, unknowns)."""
    priors: Floats
    """Each unknown's standard deviation before the data; infinite for a pose."""


def choose(network: Network) -> Unknowns:
    """A pose for each frame, a pose for each camera on a rig, and the terms of each camera."""
    count, width, _ = network.information.shape
    poses = [_placed(np.tile(np.eye(6), (count, 1, 1)), np.arange(count), 0, width)]
    if network.mounts is not None:
        poses = _rig_poses(network, network.mounts, width)

    priors = np.zeros((count, width - 6))
    for row, camera in zip(priors, network.cameras, strict=True):
        names = lenses.terms(camera)
        row[: len(names)] = [lenses.PRIORS[name] for name in names]
    # Cameras of one model and size are mostly one device, whose focal length and principal point
    # are off in all of them alike. With only priors of their own, that would seem to average out.
    kinds = [f"{camera.model} {camera.width} {camera.height}" for camera in network.cameras]
    common_priors = np.zeros_like(priors)
    common_priors[:, _PINHOLE] = priors[:, _PINHOLE]
    priors[:, _PRINCIPAL_POINT] *= _OWN_SHARE
    own = _lens_terms(priors, camera_numbers(network))
    common = _lens_terms(common_priors, pd.factorize(np.array(kinds))[0])
    num_poses = sum(each.shape[1] for each in poses)
    return Unknowns(
        sparse.hstack([*poses, own.steps_from_unknowns, common.steps_from_unknowns], format="csr"),
        np.concatenate([np.full(num_poses, np.inf), own.priors, common.priors]),
    )


def _lens_terms(priors: Floats, owners: Ints) -> Unknowns:
    """An unknown for each owner's term whose prior, of (images, terms), is not zero."""
    count, num_terms = priors.shape
    terms = _placed(np.tile(np.eye(num_terms), (count, 1, 1)), owners, 6, 6 + num_terms)
    of_owners = priors[np.unique(owners, return_index=True)[1]].ravel()
    return Unknowns(terms[:, of_owners > 0], of_owners[of_owners > 0])


def camera_numbers(network: Network) -> Ints:
    """Each image's camera, from 0. Cameras with the very same numbers are one."""
    return pd.factorize(np.array([camera.fingerprint for camera in network.cameras]))[0]


def _rig_poses(network: Network, mounts: Ints, width: int) -> list[sparse.csr_array]:
    """A frame moves as its first image does, and carries the others along."""
    frames = pd.factorize(mounts[:, 0])[0]
    leaders = np.unique(frames, return_index=True)[1][frames]
    cam_from_leader = network.rotations @ network.rotations[leaders].mT
    arms = np.einsum("nij,nj->ni", network.rotations, network.centres - network.centres[leaders])
    carried = np.zeros((len(frames), 6, 6))
    carried[:, :3, :3] = cam_from_leader
    carried[:, 3:, 3:] = cam_from_leader
    carried[:, 3:, :3] = np.cross(arms[:, :, None], cam_from_leader, axis=1)
    sensors = pd.factorize(mounts[:, 1])[0]
    on_rig = _placed(np.tile(np.eye(6), (len(frames), 1, 1)), sensors, 0, width)
    # A camera that leads all of its frames defines the rig's frame, so it cannot move on the rig.
    follows = np.bincount(sensors, leaders != np.arange(len(frames))) > 0
    return [_placed(carried, frames, 0, width), on_rig[:, np.repeat(follows, 6)]]


def _placed(blocks: Floats, owners: Ints, offset: int, width: int) -> sparse.csr_array:
    """Each image's square block goes in its rows from `offset`, and in its owner's columns."""
    count, size, _ = blocks.shape
    images, rows, columns = np.nonzero(blocks)
    places = (images * width + offset + rows, owners[images] * size + columns)
    shape = (count * width, (owners.max() + 1) * size)
    return sparse.csr_array((blocks[images, rows, columns], places), shape=shape)
