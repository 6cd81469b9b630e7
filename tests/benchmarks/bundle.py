"""The bundle floor's coverage and speed: python -m tests.benchmarks.bundle [PART]...

The parts are `coverage`, `speed` and `whole_city`. All of the models are simulated.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from posebench_cli import Settings, read_reference
from posebench_cli.uncertainty import bundle
from tests.benchmarks.speed import city

TRIALS = 100
PEER_CPU_SECONDS = 600


def coverage(trials=TRIALS):
    from tests.simulations import bundle as simulated

    print(f"Images within their 95 % bundle floor, in {trials} simulated models each")
    cases = [("held", True), ("free", True), ("held", False), ("exact", True)]
    for scene in (simulated.around_object, simulated.corridor):
        for principal_point, shared in cases:
            with tempfile.TemporaryDirectory() as folder:
                share, ratio = simulated.coverage(
                    scene, principal_point, trials, Path(folder), shared
                )
            cameras = "one camera" if shared else "a camera each"
            title = f"{scene.__name__}, {cameras}, principal point {principal_point}"
            print(f"{title:<56}{share:7.1%}{ratio:7.1f} x the error", flush=True)


def speed():
    model = city(0.1) / "ref"
    peer_seconds, peer_megabytes = _cost("pycolmap's pose covariances", _peer, model)
    seconds, megabytes = _cost("bundle floor", _floors, model)
    print(f"{seconds / peer_seconds:.2f} x the time, {megabytes / peer_megabytes:.2f} x the memory")


def whole_city():
    _cost("bundle floor", _floors, city(1) / "ref")


def _floors(model):
    reference = read_reference(model)
    floors = bundle.measure(reference, np.arange(len(reference.names)), Settings())
    assert set(floors.table["bundle_status"]) == {"ok"}, floors.why_left_out


def _peer(model):
    import resource

    from tests.simulations.bundle import pose_covariances, pycolmap

    resource.setrlimit(resource.RLIMIT_CPU, (PEER_CPU_SECONDS, PEER_CPU_SECONDS))
    assert pose_covariances(pycolmap.Reconstruction(model)) is not None


def _cost(title, work, model):
    """The CPU seconds and the peak MB of a whole process, on one thread."""
    code = f"from tests.benchmarks import bundle; bundle.{work.__name__}({str(model)!r})"
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    process = subprocess.Popen([sys.executable, "-c", code], env=os.environ | threads)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {title}")
    seconds = usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6)
    print(f"{f'{title}, {model}':<56}{seconds:7.1f} s of CPU{megabytes:7.0f} MB", flush=True)
    return seconds, megabytes


if __name__ == "__main__":
    parts = {part.__name__: part for part in (coverage, speed, whole_city)}
    for name in sys.argv[1:] or parts:
        parts[name]()
