import pytest
from hall import MOUNT, exactly, in_camera, miss, placed, robot

from mitd_ros import MitdError
from mitd_ros.localization.estimate import Estimate, isotropic
from mitd_ros.localization.localizer import Localizer
from mitd_ros.localization.survey import SurveyFrame, survey

A, B, NEW, BASE = placed("a", 5, 1), placed("b", 5, 3), placed("new", 4, 2, 1, facing=200, tilt=-10), robot(2, 2, 5)
IN_TF = Estimate(BASE, isotropic(0.03, 0.02))


def frames(localizer, *hanging, count=5, tf=None):
    return [SurveyFrame(localizer.sightings(exactly(BASE, hanging), MOUNT), tf)] * count


def test_other_landmarks_come_before_tf_and_pass_their_error_on():
    localizer = Localizer([A, B])
    by_posters, sources = survey("new", frames(localizer, A, B, NEW, tf=Estimate(robot(0, 0))), localizer, use_tf=True)
    by_tf, none = survey("new", frames(localizer, NEW, tf=IN_TF), localizer, use_tf=True)
    assert (sources, none) == (["a", "b"], [])
    assert max(*miss(by_posters.pose, NEW.pose), *miss(by_tf.pose, NEW.pose)) < 1e-3
    assert 0.01 < by_posters.position_error < 0.03 < by_tf.position_error < 0.07


def test_tf_is_believed_only_on_request():
    """A filter starts at the origin, and follows a moved landmark that is seen alone."""
    localizer = Localizer([placed("new", 5, 2)])
    misled = localizer.update(frames(localizer, NEW)[0].sightings).pose
    for in_tf in (Estimate(robot(0, 0)), misled):
        with pytest.raises(MitdError, match=r"not localised: no other landmark.*set use_tf"):
            survey("new", frames(localizer, NEW, tf=in_tf), localizer)
    with pytest.raises(MitdError, match="TF has no pose"):
        survey("new", frames(localizer, NEW), localizer, use_tf=True)


def test_a_moved_landmark_is_measured_from_the_one_that_it_quarrelled_with():
    localizer = Localizer([A, placed("new", 5, 2)])
    seen = frames(localizer, A, NEW)
    assert [localizer.update(frame.sightings).pose for frame in seen] == [None] * 5
    assert max(miss(survey("new", seen, localizer)[0].pose, NEW.pose)) < 1e-3


def test_refusals():
    localizer = Localizer([A, B, NEW])
    vague = localizer.sightings([("new", Estimate(in_camera(BASE, NEW), isotropic(0.01, 0.2)))], MOUNT)
    for seen, reason in [
        (frames(localizer, NEW), "not localised: no other landmark"),
        (frames(localizer, NEW, A, placed("b", 5, 4)), "not localised: a and b disagree"),
        (frames(localizer, A), "not steadily in view"),
        (frames(localizer, A, NEW) + frames(localizer, A, count=1), "not steadily in view"),
        (frames(localizer, A, NEW, placed("new", 5, 2)), "several copies"),
        (frames(localizer, A, NEW) + frames(localizer, A, placed("new", 5, 2), count=1), "does not keep its place"),
        ([SurveyFrame(vague, IN_TF)] * 5, "which way new faces"),
    ]:
        with pytest.raises(MitdError, match=reason):
            survey("new", seen, localizer)
