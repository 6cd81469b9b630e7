"""Lists as people save or type them."""
