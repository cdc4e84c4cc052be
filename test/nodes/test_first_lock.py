import os
import shutil
from pathlib import Path

from rig import NAME, PROFILE, scene

from mitd_interfaces.srv import Lock
from mitd_ros import Tracker
from mitd_ros.vision.appearance import flow
from mitd_ros.vision.simd.code_cache import folder_for


def test_frames_are_answered_while_the_first_lock_waits_for_its_code(stocked, tmp_path):
    Tracker.prepare_lock()
    code = folder_for(flow.__name__, Path(flow.__file__))
    shutil.copytree(code.parent, tmp_path / "mitd_ros" / code.parent.name, ignore=shutil.ignore_patterns(code.name))
    stocked.start("detector", environment=os.environ | PROFILE | {"NUMBA_CACHE_DIR": str(tmp_path)})
    stocked.plug_in()
    stocked.connect(frame := scene()[0])
    client = stocked.node.create_client(Lock, "lock")
    stocked.wait(client.service_is_ready, "the lock service")
    answer = client.call_async(Lock.Request(name="cup", box=[200.0, 160.0, 240.0, 160.0]))
    stocked.wait(lambda: "waiting for the box lock" in stocked.log("detector"), "the request")
    assert [found.name for found in stocked.show(frame).observations] == [NAME]
    assert not answer.done()
    stocked.stream(frame, answer.done, "the lock")
    assert answer.result().success
    assert stocked.find(frame, ("cup",)).locked == "cup"
