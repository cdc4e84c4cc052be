import cv2
import numpy as np
import pytest
from staging import PICTURES, flavour, scene

from mitd_ros import Camera, Detector, Explanation, Library, LibraryError, MitdError, Settings
from mitd_ros.media.explanations import draw_explanation
from mitd_ros.media.scenes import backdrop
from mitd_ros.recognition.explanation import Stage
from mitd_ros.recognition.objections import SYMPTOMS
from mitd_ros.recognition.verifier import OF_A_LOCK, WEIGHTS, Reason


@pytest.fixture(scope="module")
def lookalikes(tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("lookalikes"))
    cat = PICTURES["chelsea"]
    for name, image in {"mint": flavour("COOL MINT"), "plum": flavour("RIPE PLUM"), "cat": cat, "twin": cat}.items():
        library.enroll(name, [image])
    return library


def explained(library, name, frame, camera=None, **settings):
    """Each explanation must agree with `detect`, and be drawable."""
    detector = Detector(library, Settings(**settings))
    explanation, detections = detector.explain(name, frame, camera), detector.detect(frame, camera)
    assert isinstance(explanation, Explanation)
    assert [(one.name, one.score) for one in explanation.detections] == [(one.name, one.score) for one in detections]
    assert explanation.found == any(one.name == name.strip() for one in detections) == (not explanation.advice)
    assert draw_explanation(explanation).shape[1:] == (1280, 3)
    return explanation


def test_a_found_target_has_the_outline_and_score_of_its_detection_through_a_lens(shelf):
    camera = Camera([[600, 0, 319.5], [0, 600, 239.5], [0, 0, 1]], [-0.1, 0, 0, 0, 0])
    explanation = explained(shelf, " coffee ", scene(("coffee", {"tilt": 20, "centre": (400, 280)}))[0], camera)
    best, (detection,) = explanation.attempts[0], explanation.detections
    assert str(explanation).startswith("coffee was found.")
    assert best.score == detection.score and np.allclose(best.corners, detection.corners)
    assert best.inliers > 20 and best.exhibit.print_difference.mean() < 0.05


@pytest.mark.parametrize("shape", [(480, 640), (480, 640, 4), (5, 5, 3), (1, 900)])
def test_a_blank_frame_has_no_features(shelf, shape):
    assert explained(shelf, "coffee", np.full(shape, 90, np.uint8)).stage is Stage.NO_FEATURES


def test_chance_matches_are_not_offered_as_candidates(shelf):
    explanation = explained(shelf, "coffee", backdrop("grass"))
    assert explanation.stage is Stage.NO_MATCHES and explanation.features > 100 and not explanation.attempts


def test_a_candidate_in_an_unrelated_frame_is_put_down_to_chance(shelf):
    assert "Chance" in explained(shelf, "astronaut", backdrop("brick")).advice[0]


def test_alignment_gives_up_on_a_scrap_of_the_target(shelf):
    whole = scene(("astronaut", {"size": 440}))[0]
    frame = np.full_like(whole, 120)  # plain, so that the matches are the scrap's own and not those of chance
    frame[80:170, 250:340] = whole[80:170, 250:340]
    best = explained(shelf, "astronaut", frame).attempts[0]
    assert best.stage is Stage.NOT_ALIGNED and best.inliers > 8 and best.score is None


def test_other_colours_are_named_and_mapped(shelf):
    explanation = explained(shelf, "astronaut", scene((PICTURES["astronaut"][..., ::-1].copy(), {}))[0])
    best = explanation.attempts[0]
    assert best.reason is Reason.OTHER_COLOUR and "hue" in best.objections[0].cue
    assert best.objections[0].words in str(explanation)
    assert best.exhibit.colour_difference.mean() > 3 * best.exhibit.print_difference.mean()


def test_a_lookalike_names_its_rival_and_the_label_that_differs(lookalikes):
    explanation = explained(lookalikes, "mint", scene((flavour("RIPE PLUM"), {"size": 300, "roll": 10}))[0])
    best = explanation.attempts[0]
    assert (best.stage, best.rival) == (Stage.REFUSED, "plum") and "plum" in explanation.advice[0]
    for amounts in (best.exhibit.distinctive, best.exhibit.print_difference):
        amounts = cv2.resize(amounts, PICTURES["astronaut"].shape[1::-1])
        assert amounts[270:430, 80:430].sum() > 0.8 * amounts.sum()


def test_one_picture_under_two_names_is_suppressed_once(lookalikes):
    frame = scene(("chelsea", {}))[0]
    loser, winner = sorted((explained(lookalikes, name, frame) for name in ("cat", "twin")), key=lambda one: one.found)
    assert winner.found and loser.stage is Stage.SUPPRESSED and loser.attempts[0].suppressed_by == winner.name


def test_a_spent_budget_is_told_with_one_that_suffices(shelf):
    recoloured = PICTURES["astronaut"][..., ::-1].copy()
    frame = scene((recoloured, {"size": 300, "centre": (180, 240)}), ("coffee", {"size": 150, "centre": (500, 240)}))[0]
    explanation = explained(shelf, "coffee", frame, candidates=1)
    assert explanation.stage is Stage.NOT_REACHED
    enough = int(explanation.advice[0].split(": ")[1].split()[0])
    assert explained(shelf, "coffee", frame, candidates=enough).found


def test_bad_input_is_named(shelf):
    with pytest.raises(LibraryError, match="did you mean 'coffee'"):
        Detector(shelf).explain("cofee", backdrop("brick"))
    with pytest.raises(MitdError):
        Detector(shelf).explain("coffee", "frame.jpg")


def test_every_test_of_the_verifier_has_cues_with_words():
    assert all(SYMPTOMS.keys() & weights.keys() for test, weights in WEIGHTS.items() if test not in OF_A_LOCK)
