"""Multi-view stereo: the shape of one object from photos with known poses."""

from mitd_ros.enrollment.stereo.reconstruction import DepthMaps, reconstruct_depths

__all__ = ["DepthMaps", "reconstruct_depths"]
