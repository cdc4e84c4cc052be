import pytest
import scenarios

from mitd_ros.media.files import read_image


def test_enrol_detect_and_remove(rig):
    rig.start("detector", remap={"image": "cam/image_raw"})
    rig.start("enroller")
    scenarios.enrol_detect_and_remove(rig)


def test_follow_the_demo_clip(rig):
    rig.start("detector")
    rig.start("enroller")
    rig.start("player", loop=True)
    demo = rig.start("demo", output=rig.folder / "demo.png")
    scenarios.follow_the_demo_clip(rig)
    rig.wait(lambda: demo.poll() == 0, "the demo to end")
    assert "Found coffee in" in rig.log("demo")
    assert read_image(rig.folder / "demo.png").shape == (480, 640, 3)


def test_follow_the_carton(rig):
    rig.start("detector")
    rig.start("enroller")
    rig.start("player", clip="solid", loop=True)
    demo = rig.start("demo", clip="solid")
    scenarios.follow_the_carton(rig)
    rig.wait(lambda: demo.poll() == 0, "the demo to end")
    assert "Found carton in" in rig.log("demo")


@pytest.mark.parametrize(("transport", "storage"), [("raw", "mcap"), ("compressed", "sqlite3")])
def test_replay_the_bag(rig, transport, storage):
    scenarios.record_bag(rig.folder, compressed=transport == "compressed", storage=storage)
    rig.start("detector", use_sim_time=True, image_transport=transport)
    rig.start("player", source=rig.folder / "bag", loop=True, speed=0.5)
    scenarios.replay_the_bag(rig)
