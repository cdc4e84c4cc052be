# The pictures of a can, each cropped to its print or with a region.

View label   # unrolled: once round and the full height, with the front in its middle
View top     # optional
View bottom  # optional
