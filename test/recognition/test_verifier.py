import subprocess
import sys
from pathlib import Path

import pytest
from staging import flavour, scene

from mitd_ros import Settings
from mitd_ros.media.files import write_image
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.objections import SYMPTOMS
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.recognition.verifier import IDENTIFIED, OF_A_LOCK, WEIGHTS, Reason, Verifier

TOOLS = Path(__file__).parents[2] / "tools"


@pytest.fixture(scope="module")
def clean(shelf):
    frame = UndistortedFrame(scene(("coffee", {}))[0])
    return Search().candidates(shelf.catalogue, frame, Settings(), Stopwatch())[0].evidence


def test_each_test_has_weights_for_cues_that_exist(clean):
    assert set(WEIGHTS) == set(Reason)
    assert (
        {cue for test, cues in WEIGHTS.items() if test not in OF_A_LOCK for cue in cues} - {"bias"} | {"grey_agreement"}
        == {*clean, "solid_support"}
        >= set(SYMPTOMS)
    )
    assert all(weight for cues in WEIGHTS.values() for weight in cues.values())  # or a refit would not know its sign
    assert Verifier(0.5).judge(clean).reason is None


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"significance": 0.3, "matched_detail": -1, "inliers": 0, "grey_agreement": 0.2}, Reason.ABSENT),
        ({"other_hue": 0.9, "worst_other_hue": 0.9}, Reason.OTHER_COLOUR),
        ({"mirrored": 1}, Reason.MIRRORED),
        ({"rival_preference": 1, "undecided": 1, "distinctive_residual": 1}, Reason.AMBIGUOUS),
    ],
)
def test_a_refusal_has_its_reason_and_a_track_is_excused_what_cover_explains(clean, change, reason):
    verdict = Verifier(0.5).judge(clean | change)
    assert (verdict.reason, verdict.score < 0.5) == (reason, True)
    assert Verifier(0.5).judge(clean | change, IDENTIFIED).reason is (None if reason is Reason.AMBIGUOUS else reason)


def test_the_weights_can_be_fitted_to_rendered_and_to_ones_own_frames(tmp_path):
    def run(tool, *arguments):
        return subprocess.run([sys.executable, TOOLS / tool, *arguments], check=True, capture_output=True, text=True)

    for part, name, image in (
        ("targets", "lemon", flavour("LEMON GINGER")),
        ("frames", "lemon", scene((flavour("LEMON GINGER"), {}))[0]),
        ("frames", "cherry", scene((flavour("Wild cherry"), {}))[0]),
    ):
        (tmp_path / "own" / part / name).mkdir(parents=True)
        write_image(tmp_path / "own" / part / name / "0.png", image)
    run("make_lookalikes.py", tmp_path, "--families", "1")
    lines = run("fit_verifier.py", *tmp_path.iterdir()).stdout.splitlines()
    rows = {line.split()[0]: line.split()[1:4] for line in lines[1 : lines.index("{")]}
    assert rows["own"] == ["1", "1", "0"]
    assert int(rows["labels"][1]) >= 6
    assert ' "other_lettering": {' in lines
