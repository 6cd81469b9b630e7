"""How well each image's reference pose is known."""

from typing import TYPE_CHECKING

from posebench_cli import digest
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.floor import MODEL, WHY_LEFT_OUT, left_out
from posebench_cli.metrics.floor_kinds import PAIR_FLOOR
from posebench_cli.metrics.metric import Columns
from posebench_cli.running import Runner
from posebench_cli.settings import Settings
from posebench_cli.uncertainty import floors

if TYPE_CHECKING:
    from posebench_cli.uncertainty.bundle import BundleFloors


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    if not settings.uncertainty:
        return []
    # The bundle comes first, so that its being left out does not wait for the other floor.
    of_bundle = measure_bundle(scene, settings, runner) if settings.judges_by_bundle else None
    images = scene.queries.images
    table, _ = floors.measure(scene.reference, images, settings, subsamples=True, runner=runner)
    noise = digest.of_rounded(table.pop("noise_px").to_numpy(float))
    table = table.drop(columns="num_inliers").rename(columns={"status": "floor_status"})
    hidden: dict[str, object] = {"_fingerprint_of_noise": noise}
    if of_bundle:
        table = table.join(of_bundle.table)
        table[PAIR_FLOOR] = of_bundle.pair_floor_deg
        hidden[WHY_LEFT_OUT] = of_bundle.why_left_out
        hidden[MODEL] = scene.reference.source
    columns = {str(name): values.to_numpy() for name, values in table.items()}
    return [columns | hidden] * len(scene.runs)


def measure_bundle(scene: MatchedScene, settings: Settings, runner: Runner) -> "BundleFloors":
    # Its sparse solvers take as long to load as all the rest, and few commands need them.
    from posebench_cli.uncertainty import bundle

    found = bundle.measure(scene.reference, scene.queries.images, settings, runner)
    if found.why_left_out:
        runner.warn(left_out(found.why_left_out, scene.reference.source))
    return found
