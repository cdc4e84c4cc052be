# How an enrolment used one view.

string role  # reference, side, training or unused
string detail
