"""What a result must reach for a command to exit with 0, and the line that tells of each gate."""
