"""Step 3: the tangent distances, which align a template with a frame and compare the two cell by cell."""
