# Milliseconds that each stage took on one frame.

float32 decode    # from the message to pixels
float32 prepare
float32 features
float32 match
float32 verify
float32 follow
float32 pose
float32 total     # from taking the message to publishing `detections`
