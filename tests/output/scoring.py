"""A result together with what it was made from, which drawings need."""

from posebench_cli import Settings
from posebench_cli.api.evaluation import score


def scored(reference, methods, queries=None, **settings):
    return score(
        reference, methods, queries=queries, settings=Settings(**settings), keep_points=True
    )
