"""Text files with a pose, camera, point, name or time on each line."""
