"""What the bundle adjustment is free to change. Images may share a camera, or a rig."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from posebench_cli.arrays import Floats, Ints
from posebench_cli.uncertainty.bundle import lenses
from posebench_cli.uncertainty.bundle.network import Network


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

    cameras = camera_numbers(network)
    num_terms = width - 6
    priors = np.zeros((cameras.max() + 1, num_terms))
    for number, camera in zip(cameras, network.cameras, strict=True):
        names = lenses.terms(camera)
        priors[number, : len(names)] = [lenses.PRIORS[name] for name in names]
    terms = _placed(np.tile(np.eye(num_terms), (count, 1, 1)), cameras, 6, width)
    is_free = priors.ravel() > 0
    num_poses = sum(each.shape[1] for each in poses)
    return Unknowns(
        sparse.hstack([*poses, terms[:, is_free]], format="csr"),
        np.concatenate([np.full(num_poses, np.inf), priors.ravel()[is_free]]),
    )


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
