"""Pixels as they come in: their checks, their bit depth and the Gaussian pyramid."""
