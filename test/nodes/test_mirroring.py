"""A detector that mirrors an enroller in another namespace and another folder."""

import shutil
from pathlib import Path

import pytest
from rig import NAME, WIDTH, Rig, facts, scene

from mitd_interfaces.srv import RemoveTarget
from mitd_ros import Library, MitdError
from mitd_ros.media.scenes import picture
from mitd_ros.nodes.mirroring import Mirroring

FIXTURES = Path(__file__).parents[1] / "fixtures"


def files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.mitd")}


def test_a_detector_follows_an_enroller_and_does_without_it(rig):
    frame, namespace = scene()[0], f"{rig.namespace}_base"
    own = {"cat.mitd": (FIXTURES / "library_format_1/cat.mitd").read_bytes()}
    rig.library.mkdir()
    shutil.copy(FIXTURES / "library_format_1/cat.mitd", rig.library)
    rig.plug_in()
    with Rig(namespace) as base:
        base.start("enroller")
        detector = rig.start("detector", mirror=namespace)
        rig.connect()
        assert "no target named" in base.enroll(add=True).message
        assert base.enroll(width=WIDTH).success
        rig.find(frame)
        assert base.enroll("rocket", picture("rocket")).success
        rig.wait(lambda: "rocket.mitd" in files(rig.library), "the second target")
        Library(base.library).rename(NAME, "Tasse à café")
        rig.find(frame, ["Tasse à café"])
        Library(base.library).import_targets(FIXTURES / "library_format_2/carton.mitd")  # whose front is in the frame
        assert base.call(RemoveTarget, "remove_target", name="Tasse à café").success
        rig.wait(lambda: files(rig.library) == files(base.library) | own, "the solid and the removal")
    detector.terminate()
    assert detector.wait(60) == 0
    assert "Traceback" not in rig.log("detector")
    rig.start("detector", mirror=namespace)
    rig.connect()
    rig.find(frame, ["carton"])
    assert facts(rig.status(f"no enroller answers in the namespace {namespace}", frame=frame))["targets"] == "3"


def test_a_namespace_that_cannot_be_is_named(rig):
    with pytest.raises(MitdError, match="such as /base, not 'base station'"):
        Mirroring(rig.node, "base station", rig.library)
