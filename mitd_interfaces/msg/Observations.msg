# Everything that the detector knows of one frame.

std_msgs/Header header  # the image's
Observation[] observations
LostTrack[] lost
string locked           # the name that the detector is locked on, or empty
bool searched           # false where the frame was only followed
Timings milliseconds
