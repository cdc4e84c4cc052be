"""The messages of a rosbag2, whole or cut off, whatever their types."""
