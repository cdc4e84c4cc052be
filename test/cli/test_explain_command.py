import pytest

from mitd_ros.media.files import read_image


def test_it_says_and_draws_and_keeps_an_earlier_drawing(mitd, enrolled, workplace):
    outcome = mitd("explain", "coffee", "objects/rocket.jpg")
    assert outcome.code == 0 and "coffee was not found" in outcome.out and "What to try" in outcome.out
    assert "coffee was found" in mitd("explain", "coffee", "scene.jpg").out
    assert len(read_image("coffee-explained-2.jpg")) > len(read_image("coffee-explained.jpg"))


@pytest.mark.parametrize("recording", ["drive", "clip.mp4"])
def test_a_frame_of_a_recording_has_the_detections_of_detect(mitd, enrolled, recording):
    (record,) = mitd("explain", "coffee", recording, "--frame", 7, "--json").records
    expected = mitd("detect", recording, "--no-track", "--json").records[7]
    assert (record["source"], record["detections"]) == (expected["source"], expected["detections"])
    assert record["stage"] == "found" and record["attempts"][0]["score"] == expected["detections"][0]["score"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("tea scene.jpg", "no target named 'tea'"),
        ("coffee clip.mp4", "--frame N"),
        ("coffee clip.mp4 --frame 45", "it has 45 frames"),
        ("coffee scene.jpg --frame 1", "it has 1 frame"),
        ("coffee objects", "is a folder"),
        ("coffee scene.jpg --output left.jpg", "exists already"),
        ("coffee scene.jpg --output scene.jpg --overwrite", "is a source"),
        ("coffee scene.jpg --output why.txt", "picture format"),
    ],
)
def test_bad_input_is_refused(mitd, enrolled, words, cause):
    assert mitd("explain", *words.split()).refused(cause)
