# One picture of an object. Fill `image` or `compressed`. An alpha channel marks the object.

sensor_msgs/Image image
sensor_msgs/CompressedImage compressed  # a camera's frame, or the bytes of a picture file

# Where the object is: nothing for the whole picture, a box (x, y, width, height),
# or x, y of its top left, top right, bottom right and bottom left corners.
float64[] region
