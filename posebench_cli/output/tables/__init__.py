"""Tables for a terminal, a web page or a paper."""
