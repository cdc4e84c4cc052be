"""The cues behind a refusal, in everyday words."""

from mitd_ros.recognition.cues import Evidence
from mitd_ros.recognition.explanation import Objection
from mitd_ros.recognition.verifier import Reason, log_odds

_MOST = 3
_SLIGHT = 0.15  # of the weightiest; a cue that weighs less is not worth a line

SYMPTOMS: dict[str, tuple[float, str]] = {
    "matched_detail": (2.5, "little of the target's detail is seen in the frame"),
    "significance": (2.5, "the likeness is not far above chance"),
    "agreement": (-0.2, "much of its area does not match"),
    "inliers": (3.0, "few feature matches support it"),
    "solid_support": (2.0, "only a small part of the side in view matches"),
    "changed_on_own_colours": (0, "the print differs where the colours are the target's own"),
    "added_on_own_colours": (0, "there is print where the target is plain"),
    "missing_on_own_colours": (0, "the object is plain where the target has print"),
    "changed_within": (0, "an area that is surrounded by matching print differs"),
    "replaced_between": (0, "other print stands between the parts that match"),
    "replaced_within": (0, "other print is surrounded by matching print"),
    "worst_changed_on_own_colours": (0, "one area has the target's colours but other print"),
    "worst_missing_between": (0, "a piece of print is missing between parts that match"),
    "worst_missing_on_same_ground": (0, "a piece of print is missing, though its background is there"),
    "worst_missing_outside": (0, "a piece of print near the edge is missing"),
    "worst_replaced_within": (0, "one area in the midst of matching print shows something else"),
    "worst_replaced_outside": (0, "one area near the edge shows something else"),
    "spot_replaced_on_own_colours": (0, "a spot the size of a letter has other print"),
    "changed_inside_outline": (0, "the part that differs ends at the object's edge, which cover would not"),
    "outline_where_changed": (0, "the object's edge is in view beside the part that differs"),
    "peak_in_same_inks": (0.3, "one spot in the target's own inks differs far more than the rest"),
    "peak_on_same_ground": (0.3, "one spot on the target's own background differs far more than the rest"),
    "peak_between": (0.3, "one spot between matching parts differs far more than the rest"),
    "only_a_mark": (0, "no more of it matches than a logo or a banner would"),
    "other_hue": (0, "the print matches, but in other hues"),
    "worst_other_hue": (0, "one area has the right print in another hue"),
    "other_ground": (0, "a plain area between matching parts has another colour"),
    "colourless": (0, "the target's colours are missing"),
    "mirrored": (0, "the frame is more like the target's mirror image"),
    "rival_preference": (
        0,
        "where it differs from its look-alike, the frame is not clearly closer to it than to the other",
    ),
    "contradicted": (0, "where it differs from its look-alike, the frame shows the other"),
    "undecided": (0, "nothing in view tells it from its look-alike"),
    "illegible": (0, "it is too small to be told from its look-alike"),
    "distinctive_residual": (0, "the part that sets it apart from its look-alike does not match"),
    "distinctive_overprint": (0, "other print stands in the part that sets it apart from its look-alike"),
}
"""Each cue's value on a clean match, and what a worse one means. Cues that only describe conditions are left out."""


def objections(test: Reason, evidence: Evidence) -> tuple[Objection, ...]:
    """The few cues that cost a test the most, against a clean match."""
    odds = log_odds(test, evidence)
    costs = (
        Objection(cue, words, log_odds(test, evidence | {cue: clean}) - odds)
        for cue, (clean, words) in SYMPTOMS.items()
    )
    worst = sorted(costs, key=lambda one: -one.log_odds)[:_MOST]
    return tuple(one for one in worst if one.log_odds > max(_SLIGHT * worst[0].log_odds, 0))
