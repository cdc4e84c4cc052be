# The pictures of a can, each cropped to its print or with a region.

View label   # unrolled, all the way round
View top     # optional
View bottom  # optional
