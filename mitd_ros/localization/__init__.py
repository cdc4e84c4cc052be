"""What a robot makes of targets' poses: which dock to steer to, and where it is on a map of landmarks."""
