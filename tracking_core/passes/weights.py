"""How much each piece of evidence counts against the others.

They were found by a search over rendered and real takes. The error is not sensitive to them.
"""

from ..evidence.skin import Tolerance

# What one of the lifter's values counts for, against an independent reading.
LIFTED_PIXELS, LIFTED_POSE, LIFTED_TRAVEL = 0.55, 0.6, 1.2
LIFTED_POSE_IN_FILTER = 0.5
LIFTER_BESIDE_DEPTH = 0.6  # times those

# The priors on a body.
POSTURE, POSTURE_IN_FILTER = 0.15, 0.2
POSE_PRIOR, POSE_PRIOR_IN_FILTER = 0.6, 0.8
ACCELERATION = 10.0  # m/s²
ACCELERATION_UNGUIDED = 5.0  # a further prior, where no lifter does most of the smoothing
PLANTED = 1800.0  # frames per metre: a foot that is surely at rest strays half a millimetre a frame
FIRMNESS = {"Knee": 0.4, "Elbow": 0.4, "Hip": 0.2, "Shoulder": 0.15, "Head": 0.15}  # of that; flesh rolls and gives
BREAKS_FREE = 0.015  # metres a frame
ON_FLOOR, UNDER_FLOOR = 40.0, 60.0  # per metre
FLIGHT = 0.7  # s² per metre
SOLID = 0.006  # metres
TOUCH, HOLD, TOUCH_ITERATIONS = 50.0, 400.0, 2  # per metre of a gap; frames per metre of a slip

# Live, where one step of the filter is all there is.
LIVE_POSE, LIVE_TRAVEL, LIVE_POSTURE = 0.9, 0.15, 0.3
LIVE_ONWARDS, LIVE_PLANTED = 16.5, 400.0  # frames per metre
LIVE_ON_FLOOR = 60.0  # per metre

# Evidence errs alike all through a take, so the priors on shared blocks grow with the root of its length.
USUAL_SHAPE = 0.7  # for each root of a second of keypoints
TILT, LENS = 0.3, 0.5  # times their standard deviations, over the root of the seconds of keypoints
USUAL_LENGTHS, USUAL_WIDTHS = 0.6, 0.4  # for each root of a frame of depth or outlines

# The pictures.
MASK_OUTLINES = Tolerance(0.004, 0.04, 2.0, looseness=4.5)
PATCH_PLACES, PATCH_MOTIONS = 1.25, 2.0  # of a sample, for each frame that it stands for
PICTURE_CHANGE = 1.8  # m/s²: how abruptly they may change the rough take
TEMPLATE_SAMPLE = 0.5
CHARACTER_LIFTER, PERSON_LIFTER = 1.0, 2.5  # of the silhouettes' lifter, with a bank and without
PERSON_OUTLINE, CHARACTER_OUTLINE = 0.008, 0.016  # body heights: metaballs fit a person, and a character roughly
STEREO_SAMPLE = 0.6
DEPTH_POINTS, DEPTH_OUTLINES = Tolerance(0.008, 0.032), Tolerance(0.006, 0.025)
