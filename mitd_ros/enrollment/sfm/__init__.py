"""Structure from motion: the poses of photos taken in order round one object."""

from mitd_ros.enrollment.sfm.checks import CalibrationMismatchError
from mitd_ros.enrollment.sfm.recovery import Recovery, recover_poses

__all__ = ["CalibrationMismatchError", "Recovery", "recover_poses"]
