"""SIFT, the vocabulary, tangent distance and geometry: arrays in, arrays out."""
