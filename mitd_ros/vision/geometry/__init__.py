"""Step 5: homographies, cameras and the pose of a plane."""
