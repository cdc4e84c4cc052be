"""The right name among things that look alike, or none."""

import cv2
import numpy as np
import pytest
from staging import PICTURES, flavour, names, recoloured, scene, sign, square

from mitd_ros import Detector, Library
from mitd_ros.vision.geometry.homography import SQUARE, outline


def library_of(folder, **images):
    library = Library(folder)
    for name, image in images.items():
        library.enroll(name, image if isinstance(image, list) else [image])
    return library


def rivals(library, name):
    catalogue = library.catalogue
    return sorted({r.patch.model.name for patch in catalogue.models[name].patches for r in catalogue.rivals(patch)})


def qr_code(text):
    return cv2.resize(cv2.QRCodeEncoder.create().encode(text), (400, 400), interpolation=cv2.INTER_NEAREST)


def marker(seed):
    bits = 255 * np.random.default_rng(seed).integers(0, 2, (5, 5), np.uint8)
    return cv2.resize(np.pad(np.pad(bits, 1), 1, constant_values=255), (360, 360), interpolation=cv2.INTER_NEAREST)


def test_every_sign_of_a_family_knows_all_the_others(gates):
    for name in gates.names():
        assert rivals(gates, name) == [other for other in gates.names() if other != name]
    for rival in gates.catalogue.rivals(gates.catalogue.models["3"].patches[0]):
        assert outline(rival.warp) == pytest.approx(SQUARE, abs=0.03)


def test_a_copy_or_a_part_is_no_rival_and_a_shared_side_is(tmp_path):
    coffee, cat = PICTURES["coffee"], PICTURES["chelsea"]
    box = [square("astronaut"), cat]
    library = library_of(tmp_path, one=coffee, copy=coffee, part=coffee[:, 80:520], cat=cat, box=box)
    assert [rivals(library, name) for name in ("one", "part", "cat", "box")] == [[], [], ["box"], ["cat"]]
    detector = Detector(library)
    assert names(detector, scene(("coffee", {"size": 300}))[0]) in (["one"], ["copy"])
    assert names(detector, scene((coffee[:, 80:520], {"size": 300}))[0]) == ["part"]
    assert names(detector, scene(("chelsea", {"size": 300}))[0]) == []


@pytest.mark.parametrize("size", [50, 70, 110, 250])
def test_an_enrolled_sign_gets_its_own_name_or_none(gates, size):
    detector, where = Detector(gates), {"size": size, "tilt": 25, "axis": 90, "roll": 3}
    seen = {n: names(detector, scene((sign(f"GATE {n}"), where), seed=int(n))[0]) for n in gates.names()}
    assert all(found in ([], [name]) for name, found in seen.items())
    assert size < 100 or all(seen.values())


def test_a_sign_whose_number_is_hidden_or_new_gets_no_name(gates):
    hidden = scene((sign("GATE 4"), {"size": 300}), ("chelsea", {"size": 170, "centre": (462, 240)}))[0]
    assert names(Detector(gates), hidden) == []
    assert names(Detector(gates), scene((sign("GATE 0"), {"size": 300}))[0]) == []


@pytest.mark.parametrize(
    "family",
    [[sign(f"GATE {n}") for n in "6085"], [qr_code(f"gate/{n}") for n in range(4)], [marker(n) for n in range(4)]],
    ids=["signs", "QR codes", "markers"],
)
def test_with_one_enrolled_the_others_do_not_pass(tmp_path, family):
    detector, where = Detector(library_of(tmp_path, it=family[0])), {"size": 260, "tilt": 20, "roll": 10}
    assert [names(detector, scene((image, where))[0]) for image in family] == [["it"], [], [], []]


@pytest.mark.parametrize("balance", [(1, 1, 1), (0.7, 0.9, 1), (1, 0.9, 0.75)], ids=["neutral", "warm", "cold"])
def test_colour_tells_in_any_white_balance(tmp_path, balance):
    orange, blue = PICTURES["astronaut"], recoloured(PICTURES["astronaut"])
    frames = [(scene((image, {"size": 260, "tilt": 20}))[0] * balance).astype(np.uint8) for image in (orange, blue)]
    library = library_of(tmp_path, orange=orange)
    assert [names(Detector(library), frame) for frame in frames] == [["orange"], []]
    library.enroll("blue", [blue])
    assert [names(Detector(library), frame) for frame in frames] == [["orange"], ["blue"]]


def test_colour_variants_are_named_at_any_size(tmp_path):
    images = {"orange": PICTURES["astronaut"], "blue": recoloured(PICTURES["astronaut"])}
    detector = Detector(library_of(tmp_path, **images))
    for size in range(160, 300, 20):
        for name, image in images.items():
            assert names(detector, scene((image, {"size": size, "tilt": size / 10}), seed=size)[0]) == [name]


@pytest.mark.parametrize("sensor", [(0.33, 0.33, 0.33), (0, 1, 0), (0.35, 0.5, 0.15)])
def test_a_mono_sensor_does_not_name_a_colour_by_its_grey(tmp_path, sensor):
    packs = {}
    for name, ground in {"red": (40, 40, 190), "orange": (20, 100, 210), "green": (50, 120, 40)}.items():
        packs[name] = np.full((400, 300, 3), ground, np.uint8)
        packs[name][150:330, 40:260] = cv2.resize(PICTURES["chelsea"], (220, 180), interpolation=cv2.INTER_AREA)
        cv2.putText(packs[name], "Nibbles", (20, 90), cv2.FONT_HERSHEY_DUPLEX, 2.2, (245, 245, 245), 5, cv2.LINE_AA)
    detector = Detector(library_of(tmp_path, **packs))
    for name, pack in packs.items():
        assert names(detector, (scene((pack, {}))[0] @ sensor).astype(np.uint8)) in ([], [name])


def test_a_mono_camera_finds_a_coloured_target_and_does_not_guess_between_colours(tmp_path):
    library, colour = library_of(tmp_path, orange=PICTURES["astronaut"]), scene(("astronaut", {"size": 260}))[0]
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    assert [names(Detector(library), frame) for frame in (grey, cv2.merge([grey] * 3))] == [["orange"]] * 2
    library.enroll("blue", [recoloured(PICTURES["astronaut"])])
    assert names(Detector(library), grey) == []
    assert names(Detector(library), grey, colour=lambda: colour) == ["orange"]


def test_colour_is_asked_for_only_where_there_is_a_candidate(shelf):
    calls, grey = [], scene()[0][..., 0]
    assert Detector(shelf).detect(grey, colour=lambda: calls.append(1)) == []
    assert calls == []


def test_a_size_gives_no_advantage(tmp_path):
    library = library_of(tmp_path, cherry=flavour("Wild cherry"))
    library.enroll("lemon", [flavour("Wild berry")], width=0.2)
    assert names(Detector(library), scene((flavour("Wild cherry"), {"size": 240}))[0]) == ["cherry"]


@pytest.mark.parametrize("where", [np.s_[150:350, 130:350], np.s_[340:]], ids=["picture", "panel"])
def test_other_print_in_the_layout_is_not_the_target(shelf, where):
    other = PICTURES["astronaut"].copy()
    other[where] = cv2.resize(PICTURES["coffee"][::-1], (512, 512))[where]
    assert "astronaut" not in names(Detector(shelf), scene((other, {"size": 300, "tilt": 15}), wall="brick")[0])


@pytest.mark.parametrize("nuisance", ["sticker", "glare", "thumb"])
@pytest.mark.parametrize("name", PICTURES)
def test_a_sticker_glare_or_a_thumb_costs_nothing(shelf, name, nuisance):
    frame = scene((name, {"size": 330, "tilt": 15}))[0]
    if nuisance == "sticker":
        cv2.rectangle(frame, (340, 200), (395, 235), (40, 230, 250), -1)
        cv2.putText(frame, "-20%", (343, 224), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 0), 2)
    elif nuisance == "glare":
        y, x = np.indices(frame.shape[:2])
        frame = (frame + 300 * np.exp(-(((x - 300) / 60) ** 2) - ((y - 220) / 35) ** 2)[..., None]).clip(0, 255)
    else:
        cv2.line(frame, (60, 330), (290, 250), (120, 145, 200), 55)
    assert names(Detector(shelf), frame.astype(np.uint8)) == [name]
