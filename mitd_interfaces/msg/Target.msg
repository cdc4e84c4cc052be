# One enrolled target.

string name
uint32 views
uint32 features
float64 width   # metres; 0 where unknown
float64 height
Report report   # of its last enrolment
