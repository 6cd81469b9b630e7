"""Sizes beyond which an input is refused. All lie well above a city's model."""

MAX_IMAGES = 1_000_000
MAX_POINTS = 100_000_000
MAX_KEYPOINTS = 10_000_000
"""In one image."""
MAX_MODEL_LINE_BYTES = 64 * 2**20
MAX_LIST_BYTES = 256 * 2**20
"""A pose list, query list or point list."""
MAX_LIST_LINES = 1_200_000
MAX_LIST_LINE_LENGTH = 20_000
