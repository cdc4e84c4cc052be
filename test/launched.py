"""Running a launch file under launch_testing."""

from pathlib import Path
from tempfile import TemporaryDirectory

from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest
from rig import new_namespace

from mitd_ros.nodes.launching import SHARE


def launching(file, arguments):
    """A test description. `arguments` maps a temporary folder to the launch file's arguments."""
    keeper, namespace = TemporaryDirectory(), new_namespace()
    given = {"namespace": namespace, **arguments(Path(keeper.name))}
    include = IncludeLaunchDescription(
        str(SHARE / "launch" / file), launch_arguments=[(k, str(v)) for k, v in given.items()]
    )
    return LaunchDescription([include, ReadyToTest()]), {
        "namespace": namespace,
        "folder": Path(keeper.name),
        "keeper": keeper,
    }
