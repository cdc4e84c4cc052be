import re

from mitd_ros import Library
from mitd_ros.media.files import read_image


def test_the_demo_follows_and_locates_its_target_and_leaves_the_library_alone(mitd):
    outcome = mitd("demo")
    assert outcome.code == 0
    assert "120 of 120 frames" in outcome.out
    assert float(re.search(r"median of ([\d.]+) mm", outcome.out)[1]) < 2
    assert read_image("mitd-demo.jpg").shape == (480, 640, 3)
    assert Library().names() == []


def test_the_demo_overwrites_nothing(mitd):
    assert mitd("demo", "--output", "front.jpg").refused("--overwrite")
    assert mitd("demo", "--samples", "objects").refused("not empty")
