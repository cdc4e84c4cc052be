"""Which of a bag's camera_info topics belongs to an image topic. Another camera's would give wrong poses."""

import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath
from typing import Any

from mitd_ros.media.calibration import is_rectified_topic, sibling_info_topic

# The parts of a topic's name that tell the cameras of one robot apart.
_MARK = re.compile(r"\d+|left|right|front|rear|back|depth|infra|thermal")
_UNDISTORTED = re.compile("[/_](rect|undist)")


def matching_info_topics(topic: str, frame: Any, infos: Mapping[str, Any], image_topics: Collection[str]) -> list[str]:
    """The topics that may hold the calibration where the sibling does not. More than one means that they disagree.

    `frame` is the first message on `topic`, and `infos` has the first of each camera_info topic.
    """
    base = topic.removesuffix("/compressed")
    others = {other.removesuffix("/compressed") for other in image_topics}
    taken = {sibling_info_topic(other) for other in others if not f"{base}/".startswith(f"{other}/")}
    fitting = [name for name, info in infos.items() if name not in taken and _may_belong(name, info, topic, frame)]
    nearness = {name: len({*PurePosixPath(name).parents} & {*PurePosixPath(topic).parents}) for name in fitting}
    nearest = [name for name in fitting if nearness[name] == max(nearness.values())]
    return list({_calibration(infos[name]): name for name in nearest}.values())


def _may_belong(name: str, info: Any, topic: str, frame: Any) -> bool:
    """Headers alone do not settle it: both cameras of a stereo pair carry the left one's frame."""
    if not set(_MARK.findall(name.lower())) <= set(_MARK.findall(topic.lower())):
        return False
    if _UNDISTORTED.search(topic) and not (_UNDISTORTED.search(name) or is_rectified_topic(topic)):
        return False  # the raw frames' distortion would be applied to these
    if info.header.frame_id and frame.header.frame_id:
        return bool(info.header.frame_id.lstrip("/") == frame.header.frame_id.lstrip("/"))
    return topic.startswith(name.rpartition("/")[0] + "/")


def _calibration(info: Any) -> tuple[Any, ...]:
    return info.width, info.height, info.distortion_model, *info.k, *info.d, *info.p
