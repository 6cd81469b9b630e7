"""Tables that describe images, or the methods of a paper."""
