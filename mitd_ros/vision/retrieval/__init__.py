"""Step 2: from descriptors, through the vocabulary, to matches and hypotheses of a warp."""
