# The content of a file. The name only tells its format, and lets other files of the same request refer to it.

string name
uint8[] data
