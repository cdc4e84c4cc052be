"""Solids from photos: their poses, depths, frame and scale."""
