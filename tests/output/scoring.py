"""A result together with what it was made from, which drawings need."""

from pathlib import Path

from posebench_cli import Settings
from posebench_cli.api.evaluation import score

# A dozen of the sample's images: seven by day, and five by night.
FEW = {group: Path(__file__).parent / "few" / f"{group}.txt" for group in ("day", "night")}
ON_A_FEW = " ".join(f"--queries '{path}'" for path in FEW.values())


def scored(reference, methods, queries=None, **settings):
    return score(
        reference, methods, queries=queries, settings=Settings(**settings), keep_points=True
    )
