"""What the readers return, whatever the format."""
