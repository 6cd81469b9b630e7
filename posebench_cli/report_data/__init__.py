"""From a scoring to what the report draws of its cameras and images."""
