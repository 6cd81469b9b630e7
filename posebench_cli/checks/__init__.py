"""The tests behind `posebench check`. Each returns findings and raises nothing."""
