"""Sources as the options of `options.add_topic` and `options.add_camera` describe them."""

import argparse
from pathlib import Path

from mitd_ros.media.calibration import read_calibration_for
from mitd_ros.media.frame import Source
from mitd_ros.media.sources import open_source


def open_as_asked(path: Path, arguments: argparse.Namespace, *, colour: bool) -> Source:
    source = open_source(path, arguments.topic, info_topic=arguments.info_topic, colour=colour)
    if arguments.rectified is not None:
        source.rectified = arguments.rectified
    if arguments.camera:
        source.camera = read_calibration_for(source, arguments.camera)
    return source
