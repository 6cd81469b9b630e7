"""Results that were stored as JSON: reading and checking them, and analysing them together."""
