"""Multi-view stereo: the shape of one object from photos with known poses."""

from mitd_ros.enrollment.stereo.reconstruction import Shape, reconstruct_depths

__all__ = ["Shape", "reconstruct_depths"]
