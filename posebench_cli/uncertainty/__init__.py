"""How well each reference pose is known, from the image's own observations."""
