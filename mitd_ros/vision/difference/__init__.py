"""Step 4: where an aligned template and the frame differ, and whether that is light, cover or other print."""
