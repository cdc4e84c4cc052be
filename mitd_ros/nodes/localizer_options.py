"""The localizer's parameters, which can be read without tf2_ros."""

from mitd_ros.localization.settings import LocalizerSettings
from mitd_ros.nodes.parameters import Option, options_of

SETTINGS = options_of(LocalizerSettings(), live=False)
OPTIONS = {
    "landmarks": Option("", "The file of landmarks. The survey makes it if it is not there."),
    "map_frame": Option("map", "The frame of the landmarks, and of the robot's pose."),
    "odom_frame": Option("odom", "Lets landmarks that are seen one after another check each other. Empty: none."),
    "base_frame": Option("base_link", "The frame whose pose is published."),
    **SETTINGS,
    "tf_position_error": Option(0.03, "Metres by which the robot's pose in TF is off, for a survey.", (0, 10)),
    "tf_angle_error_deg": Option(1.0, "Degrees by which the robot's pose in TF is off, for a survey.", (0, 45)),
}
