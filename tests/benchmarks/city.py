"""A simulated model the size of Aachen Day-Night: python -m tests.benchmarks.city FOLDER SCALE"""

import struct
import sys
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

IMAGES, KEYPOINTS, POINTS, OBSERVATIONS = 6700, 6000, 2_300_000, 13_400_000
WIDTH, HEIGHT, FOCAL, K = 1600, 1200, 1200.0, -0.05
SPACING, LONGEST_TRACK = 0.1, 40


def generate(folder, scale=1.0):
    """Cameras along a street. Ids are shuffled, so an image's points lie all over the file."""
    rng = np.random.default_rng(0)
    num_images, num_points = round(IMAGES * scale), round(POINTS * scale)
    centres = rng.normal(0, 0.3, (num_images, 3)) + np.outer(np.arange(num_images), [SPACING, 0, 0])
    rotations = Rotation.from_rotvec(rng.normal(0, 0.04, (num_images, 3)))
    lengths = (1 + rng.geometric(1 / (OBSERVATIONS / POINTS - 1), num_points)).clip(
        2, LONGEST_TRACK
    )
    firsts = rng.integers(0, num_images - lengths + 1)
    xyz = np.column_stack([rng.uniform(-0.4, 0.4, (num_points, 2)), np.ones(num_points)])
    xyz *= rng.uniform(10, 40, (num_points, 1))
    xyz[:, 0] += SPACING * (firsts + lengths / 2)
    ids = rng.permutation(num_points) + 1

    track_starts = np.cumsum(lengths) - lengths
    point_rows = np.repeat(np.arange(num_points), lengths)
    tracks = np.zeros((len(point_rows), 2), "<u4")
    tracks[:, 0] = (firsts - track_starts)[point_rows] + np.arange(len(point_rows)) + 1
    by_image = np.split(
        np.argsort(tracks[:, 0], kind="stable"), np.cumsum(np.bincount(tracks[:, 0])[1:])
    )
    names = [f"street/{index:06}.jpg" for index in range(num_images)]

    (folder / "ref").mkdir(parents=True, exist_ok=True)
    with (folder / "ref" / "images.bin").open("wb") as file:
        file.write(struct.pack("<Q", num_images))
        for index, (name, pose) in enumerate(
            zip(names, pose_rows(rotations, centres), strict=True)
        ):
            rows = point_rows[by_image[index]]
            slots = tracks[by_image[index], 1] = rng.permutation(KEYPOINTS)[: len(rows)]
            keypoints = np.empty(KEYPOINTS, [("pixel", "<f8", 2), ("id", "<i8")])
            keypoints["pixel"], keypoints["id"] = rng.random((KEYPOINTS, 2)) * [WIDTH, HEIGHT], -1
            pixels = project(rotations[index].apply(xyz[rows] - centres[index]))
            keypoints["pixel"][slots] = pixels + rng.normal(0, 0.7, pixels.shape)
            keypoints["id"][slots] = ids[rows]
            file.write(struct.pack("<I7dI", index + 1, *pose, index + 1) + name.encode() + b"\0")
            file.write(struct.pack("<Q", KEYPOINTS) + keypoints.tobytes())
    with (folder / "ref" / "points3D.bin").open("wb") as file:
        file.write(struct.pack("<Q", num_points))
        for point_id, position, start, length in zip(ids, xyz, track_starts, lengths, strict=True):
            file.write(struct.pack("<Q3d3BdQ", point_id, *position, 128, 128, 128, 0.7, length))
            file.write(tracks[start : start + length].tobytes())
    params = (WIDTH, HEIGHT, FOCAL, WIDTH / 2, HEIGHT / 2, K)
    cameras = (struct.pack("<IiQQ4d", index + 1, 2, *params) for index in range(num_images))
    (folder / "ref" / "cameras.bin").write_bytes(struct.pack("<Q", num_images) + b"".join(cameras))

    badness = rng.lognormal(0, 1, (num_images, 1))
    turns = Rotation.from_rotvec(badness * rng.normal(0, 0.003, (num_images, 3)))
    shifts = badness * rng.normal(0, 0.05, (num_images, 3))
    write_poses(folder / "truth.txt", names, pose_rows(rotations, centres))
    (folder / "seventh.txt").write_text("".join(f"{name}\n" for name in names[::7]))
    write_poses(folder / "submission.txt", names, pose_rows(turns * rotations, centres + shifts))


def project(xyz_cam):
    ideal = xyz_cam[:, :2] / xyz_cam[:, 2:]
    distorted = ideal * (1 + K * (ideal**2).sum(axis=1, keepdims=True))
    return FOCAL * distorted + [WIDTH / 2, HEIGHT / 2]


def pose_rows(rotations, centres):
    return np.column_stack([np.roll(rotations.as_quat(), 1, axis=1), -rotations.apply(centres)])


def write_poses(path, names, rows):
    lines = zip(names, rows.tolist(), strict=True)
    path.write_text("".join(f"{name} {' '.join(map(repr, row))}\n" for name, row in lines))


if __name__ == "__main__":
    generate(Path(sys.argv[1]), float(sys.argv[2]))
