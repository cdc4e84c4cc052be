"""Step 4: homographies, cameras and the pose of a plane."""
