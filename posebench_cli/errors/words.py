"""The names of groups and statuses that both scoring and analysis know."""

ALL = "all"
MEAN = "mean"
BY_TIME = "the poses matched by time"
"""The origin of the queries where the submissions choose them."""
