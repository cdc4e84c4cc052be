"""Step 1: SIFT keypoints and their descriptors."""
