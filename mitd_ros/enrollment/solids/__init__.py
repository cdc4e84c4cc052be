"""Solid objects: from a mesh or from photos all round, through views with depth, to one model."""
