"""Following objects over time: those of a library, or one in a drawn box."""
