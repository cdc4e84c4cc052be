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
