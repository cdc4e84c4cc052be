# One target that the pixels of one frame confirm. Pixel centres are at whole numbers.

uint8 DETECTED=0  # tracking is off
uint8 ACQUIRED=1  # a track's first frame, or its first after a loss
uint8 HELD=2

string name
int64 track_id         # -1 while tracking is off
uint8 state
float64 score          # from 0 to 1
float64 distance       # the MITD: 0 where template and frame are the same, about 1 where they are unrelated
uint32 view            # index of the enrolled image that was found
float64[8] corners     # x, y of the target's top left, top right, bottom right and bottom left; round a solid's outline
float64[2] centre
float64[9] homography  # row by row, from the pixels of the enrolled image to those of the frame
string tf_frame        # the TF frame that carries its pose; empty without a pose
