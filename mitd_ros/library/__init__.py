"""The targets on disk: their files, the cache, and the upkeep of the index."""
