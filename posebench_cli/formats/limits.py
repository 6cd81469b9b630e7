"""Sizes beyond which an input is refused. All lie well above a city's model."""

from posebench_cli.findings import InputError

MAX_IMAGES = 1_000_000
MAX_POINTS = 100_000_000
MAX_KEYPOINTS = 10_000_000
"""The most keypoints in one image."""
MAX_MODEL_LINE_BYTES = 64 * 2**20
MAX_LIST_BYTES = 256 * 2**20
"""The most for a pose list, a query list or a point list."""
MAX_LIST_LINES = 1_200_000
MAX_LIST_LINE_LENGTH = 20_000
MAX_JSON_VALUES = 10_000_000
"""This is about 300,000 frames. Each value costs up to 100 bytes of memory."""
MAX_ZIP_INDEX_BYTES = 16 * 2**20
"""The most for an archive's table of contents, which then lists about 150,000 files."""
MAX_MATRIX_FILE_BYTES = 4096


def require_within(source: object, count: int, what: str = "images") -> None:
    if count > MAX_IMAGES:
        raise InputError(f"{source}: over the limit of {MAX_IMAGES:,} {what}")
