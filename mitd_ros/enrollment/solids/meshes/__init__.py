"""Textured meshes: read from files or made from a package's print, and rendered."""
