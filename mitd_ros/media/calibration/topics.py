"""What the name of an image topic says of its calibration."""


def is_rectified_topic(topic: str) -> bool:
    """Whether an image topic is named as image_proc names undistorted ones, such as `image_rect_color`."""
    return not {"rect", "rectified"}.isdisjoint(topic.removesuffix("/compressed").rpartition("/")[2].split("_"))


def sibling_info_topic(topic: str) -> str:
    """Where an image topic's calibration is by convention."""
    return topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
