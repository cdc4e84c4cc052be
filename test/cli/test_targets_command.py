from pathlib import Path

import numpy as np

from mitd_ros import Library
from mitd_ros.media.files import read_image


def test_an_empty_library_lists_nothing(mitd):
    outcome = mitd("targets")
    assert (outcome.code, outcome.out) == (0, "")
    assert "no targets" in outcome.err


def test_list_names_damaged_files_too(mitd, enrolled):
    (enrolled / "broken.mitd").write_text("broken")
    outcome = mitd("targets", "list")
    assert outcome.out.splitlines()[1].split()[:2] == ["coffee", "1"]
    assert "broken.mitd" in outcome.err
    (record,) = mitd("targets", "list", "--json").records
    assert (record["name"], record["width"], record["report"]["grade"]) == ("coffee", 0.15, "good")


def test_show_draws_the_features_beside_earlier_drawings(mitd, enrolled):
    assert "features: kept" in mitd("targets", "show", "coffee").out
    blue, green, red = read_image("coffee-features.jpg").astype(int).transpose(2, 0, 1)
    assert np.count_nonzero(green > np.maximum(blue, red) + 40) > 1000
    assert mitd("targets", "show", "coffee").code == 0
    assert Path("coffee-features-2.jpg").exists()
    assert mitd("targets", "show", "coffee", "--output", "front.jpg").refused("--overwrite")
    assert mitd("targets", "show", "tea").refused("tea")


def test_a_name_is_the_same_however_its_accents_are_typed(mitd):
    assert mitd("enroll", "caf\u00e9", "front.jpg").code == 0
    assert mitd("enroll", "cafe\u0301", "front.jpg").refused("--replace")
    assert mitd("targets", "remove", "cafe\u0301").code == 0


def test_remove_takes_all_its_names_or_none(mitd, enrolled):
    assert mitd("targets", "remove", "coffee", "tea").refused("nothing was removed")
    assert mitd("targets", "remove").refused("names")
    assert Library().names() == ["coffee"]
    assert mitd("targets", "remove", "coffee").code == 0
    assert Library().names() == []


def test_rename_export_and_import(mitd, enrolled):
    assert mitd("targets", "export").out == "exported 1 target to targets.zip\n"
    assert mitd("targets", "rename", "coffee", "Café").out == "renamed coffee to Café\n"
    assert mitd("targets", "export", "Café").out == "exported 1 target to targets-2.zip\n"
    assert mitd("targets", "export", "--output", "front.jpg").refused("--overwrite")
    assert mitd("targets", "export", "all.zip").refused("--output all.zip")
    both = mitd("targets", "import", "targets.zip", "targets-2.zip", "--library", "new")
    assert both.out == "added Café\nadded coffee\n"
    assert mitd("targets", "import", "front.jpg").refused("not a zip archive")
    assert mitd("targets", "rename", "Café", "coffee", "--library", "new").refused("--replace")
    assert mitd("targets", "rename", "Green", "tea", "mate").refused("quotes")
