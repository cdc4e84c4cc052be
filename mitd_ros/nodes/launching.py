"""What the launch files share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch.substitutions import LaunchConfiguration, TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from mitd_ros.nodes.transport import transport_environment

SHARE = Path(get_package_share_directory("mitd_ros"))
Given = Mapping[str, str]
"""The values of the launch arguments."""


def describe(arguments: Mapping[str, tuple[str | None, str]], start: Callable[[Given], list[Any]]) -> LaunchDescription:
    """A launch of `arguments` (default and description by name) that then runs the actions that `start` returns."""

    def begin(context: LaunchContext) -> list[Any]:
        return start(context.launch_configurations)

    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=begin)])


def parameters(given: Given, **kinds: type) -> dict[str, ParameterValue]:
    """Those of the named arguments that are not empty, as parameters of the given types."""
    return {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind) for name, kind in kinds.items() if given[name]
    }


def node(executable: str, given: Given, *, publishes_images: bool = False, **options: Any) -> Node:
    """One of our nodes in the namespace and on the camera topics that were given."""
    return Node(
        package="mitd_ros",
        executable=executable,
        # With both, an argument is filed under the node's full name, and so wins over a section such as /**/detector.
        name=executable,
        namespace=given.get("namespace", ""),
        remappings=[(topic, given[topic]) for topic in ("image", "camera_info") if given.get(topic)],
        additional_env=transport_environment(SHARE / "config/fastdds.xml") if publishes_images else {},
        output="screen",
        **options,
    )


def detector_and_enroller(**arguments: str) -> GroupAction:
    """mitd.launch.py, which also sees the arguments of the launch that includes it."""
    texts = [(name, TextSubstitution(text=value)) for name, value in arguments.items()]
    return GroupAction([IncludeLaunchDescription(str(SHARE / "launch/mitd.launch.py"), launch_arguments=texts)])
