# What an enrolment found.

string name
uint32 features_kept
uint32 features_total
ViewUse[] views
string grade           # good, fair or poor
string reason          # for the grade
uint32 smallest_size   # long side in pixels of the smallest rendering that the self-test found; 0 if none
uint32 steepest_angle  # largest tilt in degrees that the self-test found
string[] confusable    # enrolled targets that share much of this one's appearance
string assumed         # what a pose takes for granted, or why there will be none
bool is_solid          # whether it has a shape, and one pose from every side that was learnt
float64[3] extent      # along its x, y and z in metres; zeros unless it is a solid with a size
string directions      # the sides of a solid that are covered and those that are missing
float64 residual       # of a reconstruction, in pixels; 0 without one
