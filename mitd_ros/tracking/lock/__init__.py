"""The lock on a box: it learns an object while it follows it."""
