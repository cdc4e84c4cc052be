"""Finding objects in one frame: the object model, search, verification and suppression."""
