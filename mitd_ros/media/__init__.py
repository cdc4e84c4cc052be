"""Image encodings, files, videos, bags, drawing and rendered scenes."""
