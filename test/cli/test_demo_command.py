import re

from mitd_ros import Library
from mitd_ros.media.files import read_image


def test_the_demo_follows_and_locates_its_target_and_leaves_the_library_alone(mitd):
    outcome = mitd("demo")
    assert outcome.code == 0
    assert "120 of 120 frames" in outcome.out
    assert "carton in 150 of 150 frames" in outcome.out
    assert [float(error) < 2 for error in re.findall(r"median of ([\d.]+) mm", outcome.out)] == [True, True]
    assert read_image("mitd-demo.jpg").shape == (480, 640, 3)
    assert Library().names() == []


def test_the_demo_overwrites_nothing(mitd):
    assert mitd("demo", "--output", "front.jpg").refused("--overwrite")
    assert mitd("demo", "--samples", "objects").refused("not empty")
