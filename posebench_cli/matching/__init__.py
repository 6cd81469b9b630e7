"""Which pose is which query: by name, or by time."""
