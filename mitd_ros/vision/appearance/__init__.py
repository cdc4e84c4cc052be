"""What a lock learns of an unknown object: a correlation filter, its colours, and how it moves."""
