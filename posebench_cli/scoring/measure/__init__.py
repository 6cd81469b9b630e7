"""From a matched scene to a row of errors for each image."""
