"""What to try about a target that was not found."""

from collections.abc import Collection

from mitd_ros.recognition.explanation import Attempt, Stage
from mitd_ros.recognition.verifier import Reason
from mitd_ros.vision.geometry.homography import area

_CHANCE_INLIERS = 10  # the most that the bundled pictures give with one another
_SMALL = 70  # pixels a side, below which a target has few features and its lettering blurs
_NEAR_MISS = 0.6  # of min_score

_UNSEEN = (
    "If it is in the frame, bring it nearer, turn it to the camera, and check focus and light.",
    "If the frame shows another side of it, or a steep angle, enrol that view too.",
    "If it is small in a busy frame, raise the setting `features`.",
)
_VARIANT = (
    "If this is the same object in another edition, add this frame to it as a view; if not, enrol it by its own name."
)
_BY_REASON = {
    Reason.ABSENT: ("Uncover it, bring it nearer, and avoid blur and glare.", _UNSEEN[1]),
    Reason.LITTLE_SHARED: ("Check that the enrolled view holds the object alone, without background.", _VARIANT),
    Reason.LITTLE_SEEN: ("Uncover it, bring it nearer, or show a side that has more print.",),
    Reason.OTHER_LETTERING: (_VARIANT, "If a date, a price or a number on it varies, enrol a region without that."),
    Reason.OTHER_PICTURE: (_VARIANT, "Remove a large sticker or anything else that lies on its middle."),
    Reason.OTHER_PANEL: (_VARIANT, "If that panel varies, enrol a region without it."),
    Reason.OTHER_LAYOUT: (_VARIANT, "If it is bent or crumpled, flatten it."),
    Reason.OTHER_COLOUR: (
        _VARIANT,
        "Under coloured light, or if colour does not matter, enrol it from a grey picture.",
    ),
    Reason.MIRRORED: ("If the camera or the enrolled picture is mirrored, as selfie cameras are, flip it back.",),
    Reason.OUTDONE: ("If it and {rival} are one object, remove one of them and add its pictures to the other.",),
    Reason.AMBIGUOUS: (
        "Bring the part that tells it from {rival} into view, and nearer.",
        "If the two are one object, remove one of them and add its pictures to the other.",
    ),
}


def advise(
    stage: Stage, best: Attempt | None, min_score: float, candidates: int | None, detected: Collection[str]
) -> tuple[str, ...]:
    """`candidates` is a value of that setting with which the target is found, if one is known."""
    if stage is Stage.FOUND:
        return ()
    if stage is Stage.NO_FEATURES:
        return ("The frame is blank, dark, blurred or tiny. Check the exposure, the focus and the lens cap.",)
    if best is None:
        return _UNSEEN
    if stage is Stage.NOT_REACHED:
        if candidates:
            spent = "The search's budget ran out on other hypotheses."
            return (f"{spent} Raise the setting `candidates`: {candidates} finds it.", "Or lock the tracker on it.")
        return ("Other hypotheses took its turn or its pixels. Lock the tracker on it, or remove targets like it.",)
    if stage is Stage.SUPPRESSED:
        return (f"One place gets one name. If {best.suppressed_by} is this object or holds its picture, remove one.",)
    if best.reason in (None, Reason.ABSENT) and best.inliers <= _CHANCE_INLIERS:
        return ("Chance gives this many matches, so check that the candidate lies on the object at all.", *_UNSEEN)
    if best.reason is None:
        return (
            "Features match, but the pixels around them do not. It may be mostly hidden, bent or blurred.",
            *_UNSEEN,
        )
    advice = _after_refusal(best, best.reason, min_score)
    if best.rival in detected:
        return (f"Its look-alike {best.rival} was found. If that is what the frame shows, all is well.", *advice)
    return advice


def _after_refusal(best: Attempt, reason: Reason, min_score: float) -> tuple[str, ...]:
    advice = [line.format(rival=best.rival or "its look-alike") for line in _BY_REASON[reason]]
    if best.rival and reason is not Reason.AMBIGUOUS:
        advice.insert(0, _BY_REASON[Reason.AMBIGUOUS][0].format(rival=best.rival))
    if (side := abs(area(best.corners)) ** 0.5) < _SMALL:
        advice.append(f"It is only about {side:.0f} pixels a side. Come nearer, or use a higher resolution.")
    if best.score and best.score >= _NEAR_MISS * min_score:
        advice.append(f"A `min_score` under {best.score:.2f} may admit it; `mitd evaluate` shows what that costs.")
    return tuple(advice)
