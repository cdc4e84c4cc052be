"""Short runs of the benchmarks that need no ROS. Their times are not judged."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from solid_sources import CAMERA, SHAPE, orbit, photograph, pose_at

from mitd_ros.media import scenes
from mitd_ros.media.files import read_image, write_image

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def start(script, *arguments):
    command = [sys.executable, BENCHMARKS / f"{script}.py", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)


def rows(script, *arguments):
    """Those of all its tables, by their headings."""
    result = start(script, *arguments)
    assert result.returncode == 0, result.stderr
    found = []
    for table in result.stdout.split("\n\n"):
        lines = [line[2:-2].split(" | ") for line in table.splitlines() if line.startswith("| ")]
        found += [dict(zip(lines[0], line, strict=True)) for line in lines[1:]]
    return found


def save(folder, images):
    folder.mkdir(parents=True)
    for number, image in enumerate(images):
        write_image(folder / f"{number}.png", image)


@pytest.fixture
def plotted(tmp_path):
    def run(script, *arguments):
        found = rows(script, *arguments, "--plot", tmp_path / "plots" / "plot.png")
        assert read_image(tmp_path / "plots" / "plot.png").std() > 0
        return found

    return run


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder, coffee = tmp_path_factory.mktemp("labelled"), scenes.picture("coffee")
    seen = scenes.paste(coffee, scenes.place(coffee, size=380, tilt=15).homography, scenes.backdrop("brick"))
    files = {
        "targets/cup/1": coffee,
        "targets/cup/2": seen,
        "frames/cup/1": seen,
        "frames/none/1": scenes.picture("text"),
    }
    for name, image in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_image(folder / f"{name}.png", image)
    return folder


def test_the_sigma_curve_has_every_metric(plotted):
    weak, strong, *_ = plotted("sigma_curve", "--sigmas", 2, 20, "--warps", 4)
    assert list(weak) == ["Sigma px", "ED", "TD", "ITD", "MITD, single start", "MITD"]
    assert float(strong["ED"]) < float(strong["MITD"]) <= float(weak["MITD"])


def test_two_classes_are_rendered_or_read(plotted, labelled):
    assert [row["Crops"] for row in plotted("two_classes", "--rendered", 3)] == ["3", "3"]
    text = labelled / "frames/none/1.png"
    views = ["--views", "cup", labelled / "targets/cup", "--views", "text", text, labelled / "frames/cup"]
    assert [row["Class"] for row in plotted("two_classes", *views, "--sigma", 2)] == ["cup", "text"]


def test_clustering_error_falls_with_more_words(plotted):
    few, many = plotted("clustering", "--words", 10, 200)
    assert 0 < float(many["k-means"]) < float(few["k-means"]) < 100


def test_useful_features_are_a_small_share_that_still_recognises(plotted, labelled):
    every, useful, *product = plotted("useful_features", "--folder", labelled)
    assert int(useful["Features a target"]) <= 100 < int(every["Features a target"])
    assert {row["Recognised %"] for row in (every, useful, *product)} == {"100.0"}


def test_useful_features_come_from_one_three_and_five_rendered_views(plotted):
    labels = [row["Paper's form"] for row in plotted("useful_features", "--frames", 1)[:4]]
    assert labels == ["all, N = 0", "useful, N = 1", "useful, N = 3", "useful, N = 5"]


def test_each_ablation_changes_its_part(plotted):
    features = {row["Search"]: int(row["Features a target"]) for row in plotted("ablations", "--frames", 1)}
    assert features["no simulated views"] < features["everything"] == features["no MITD, 3 matches"]
    assert features["everything"] < features["no selection"]


def marks(found):
    return [(row["Engine"], row["Found"], row["Wrong"]) for row in found if "Found" in row]


def test_every_engine_finds_an_easy_target(labelled):
    found = rows("compare", "--folder", labelled, "--extra", 0)
    assert marks(found) == [(engine, "1 of 1", "0") for engine in ("mitd", "sift", "asift", "orb")]


def test_a_large_frame_is_searched_and_a_clip_is_followed():
    found = rows("compare", "--frames", 1, "--extra", 0, "--rows", "1080p", "clip", "--peers", "sift")
    assert marks(found[:2]) == [(engine, "1 of 1", "0") for engine in ("mitd", "sift")]
    assert marks(found[2:]) == [(engine, "3 of 3", "0") for engine in ("mitd", "sift with flow")]


def test_a_carton_and_a_can_are_located_by_each_engine():
    turning = [row for row in rows("solids", "--frames", 1) if "turning" in row["Frames"]]
    assert marks(turning) == [(engine, "1 of 1", "0") for engine in ("mitd", "pnp")] * 2


def test_a_solid_is_learnt_from_a_folder_of_views_with_poses(tmp_path):
    calibration = {"width": 400, "height": 300, "k": CAMERA.k.ravel().tolist(), "d": []}
    (tmp_path / "camera.yaml").write_text(json.dumps(calibration))
    for part, poses in (("targets", orbit(4)), ("clips", [pose_at(20), pose_at(22)])):
        save(tmp_path / part / "tea", photograph(poses)[0])
        np.savetxt(tmp_path / part / "tea" / "poses.txt", np.vstack(poses))
    save(tmp_path / "frames" / "wall", [scenes.backdrop("brick", SHAPE)])
    expected = [(engine, found, "0") for found in ("0 of 0", "2 of 2") for engine in ("mitd", "pnp")]
    assert marks(rows("solids", "--folder", tmp_path)) == expected


def test_a_pack_of_another_colour_is_a_stranger_once_it_is_left_out():
    found = rows("lookalikes", "--rows", "colour", "--families", 1, "--frames", 1)
    counts = [(row["Engine"], row["Found"], row["Strangers named"]) for row in found]
    assert counts[0] == ("mitd", "2 of 2", "0 of 0")
    assert counts[2:] == [("mitd", "1 of 1", "0 of 1"), ("sift", "1 of 1", "1 of 1")]


def test_each_engine_holds_a_drawn_box():
    found = rows("locks", "--rows", "covered", "--frames", 3)
    engines = ["mitd", "csrt"] if hasattr(cv2, "TrackerCSRT") else ["mitd"]
    assert [(row["Engine"], row["Held"], row["Astray"]) for row in found] == [
        (engine, "3 of 3", "0 of 3") for engine in engines * 2
    ]


def test_a_lock_is_judged_by_the_boxes_in_a_folder(tmp_path):
    save(tmp_path / "cup", [scenes.picture("coffee")] * 4)
    (tmp_path / "cup" / "boxes.txt").write_text("200,50,200,200\r\n200\t50\t200\t200\r\n0 0 0 0\r\n0,0,50,50\r\n")
    ours = rows("locks", "--folder", tmp_path)[0]
    assert (ours["Held"], ours["Aimed"], ours["Astray"]) == ("1 of 2", "1", "2 of 3")


def test_scaling_keeps_its_libraries(tmp_path):
    found = rows("scaling", "--frames", 1, "--targets", 2, 21, "--library", tmp_path)
    assert [row["Frame"] for row in found if "Frame" in row][::4] == ["320x240", "3840x2160"]
    assert [row["Targets"] for row in found if "Targets" in row] == ["1", "20", "1", "20"]
    assert [row["Library"] for row in found if "Library" in row] == ["2", "21"]
    assert len(list((tmp_path / "21").glob("*.mitd"))) == 21


def test_both_interfaces_are_timed():
    features = ["can", "detect", "bag", "lock", "import"]
    found = rows("interfaces", "--sizes", "small", "--rows", *features)
    assert [row["Feature"] for row in found] == features
    assert all(float(row[f"{interface} CPU ms"]) > 0 for row in found for interface in ("Python", "Command"))


@pytest.mark.parametrize(
    ("script", "layout"), [("compare", "targets/NAME/"), ("solids", "poses.txt"), ("locks", "boxes.txt")]
)
def test_a_folder_of_another_layout_is_explained(tmp_path, script, layout):
    result = start(script, "--folder", tmp_path)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert layout in result.stderr
