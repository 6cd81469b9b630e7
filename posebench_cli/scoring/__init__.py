"""From files to each method's errors."""
