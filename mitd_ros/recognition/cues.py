"""The evidence for a candidate, as named numbers. A new cue is a line here, a name in `weights.json`, and a refit.

Shares and energies are given as their roots, so that the first trace of a difference counts most.
"""

import math
from collections.abc import Collection

import numpy as np

from mitd_ros.recognition.comparison import Comparison
from mitd_ros.vision.alignment.similarity import Similarity
from mitd_ros.vision.difference.blocks import blur, dot, largest, mean, total, worst
from mitd_ros.vision.difference.contest import Contest
from mitd_ros.vision.difference.kernels import rise

Evidence = dict[str, float]

_MOST_INLIERS, _CHANCE_INLIERS = 40, 6  # more say nothing new; as many as repeated structure gives
_FLAT_ZNCC = 0.85  # flat things reach it, and buildings and toys seldom do
_SPARSEST = 0.2  # of the area; with less detail than this, a plain object's grain would outweigh its logo
_OTHER_INKS = (0.3, 0.8)
_PANEL = 0.25  # of the detail, from which a changed panel counts in full
_SPOT = 1.2  # blocks, as a sigma: about a stroke of a letter
_EDGE = (0.25, 0.7)  # of the outline where it differs: from what cover gives by chance to what a bare object gives
_OTHER_HUE = (0.3, 1.1)  # tolerances
_OTHER_GROUND = (0.8, 1.6)  # the same, where nothing but colour tells cover and shadow from print
_MARK = (-0.27, -0.17)  # less the matched share of the area: from what a hidden target shows to what a logo covers
_PRINT_ZNCC = (0.9, 0.96)
_MIRRORED = (1.15, 1.7)  # gains; less refuses symmetric facades
_LEGIBLE = (30, 50)  # blocks of detail; with fewer, one character of a short word is a blur
_UNDECIDED = (0.8, 0.95)  # preferences
_CONTRADICTED = (1.3, 1.6)  # preferences; cover gives about 1
_NO_CONTEST = 1.5  # beyond this a ratio says nothing new


def ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


def presence_cues(similarity: Similarity, inliers: int, is_solid: bool = False) -> Evidence:
    """Whether the print is there at all, against chance. The offsets keep the logarithms finite."""
    inliers = min(inliers, _MOST_INLIERS)
    has_relief = similarity.inlier_zncc < _FLAT_ZNCC and not is_solid  # it then agrees less than its matches deserve
    return {
        "matched_detail": math.log(similarity.matched_detail + 0.2),
        "significance": math.log(similarity.significance + 1),
        "agreement": math.log(similarity.agreement + 0.03),
        "grey_agreement": similarity.agreement,
        "inliers": math.log((inliers + 1) / 2),
        "inliers_on_relief": has_relief * math.log(max(inliers / _CHANCE_INLIERS, 1)),
        "flatness": similarity.inlier_zncc,
    }


def _print_cues(comparison: Comparison) -> Evidence:
    """Detail that is replaced, added or missing: its share of all detail, or its density in the worst place."""
    structure, occlusion = comparison.structure, comparison.occlusion
    own, same_ground, no_glare = comparison.own_colours, comparison.same_ground, 1 - comparison.tone.glare
    between, enclosed, outside = occlusion.between, occlusion.enclosed, 1 - occlusion.between
    clearly_between, clearly_enclosed = between * no_glare, enclosed * no_glare
    grain = min(1, structure.detail / (_SPARSEST * total(structure.valid) + 1))
    both = np.minimum(structure.printed, structure.textured)
    surplus, lack = structure.textured - both, structure.printed - both
    mismatch, either = structure.mismatch * structure.interior, structure.printed + grain * surplus
    moved_or_replaced, in_place = mismatch * both, mismatch * (1 - comparison.displaced)
    replaced, changed, added, missing = in_place * both, in_place * either, in_place * surplus, in_place * lack

    def share(values: np.ndarray, where: np.ndarray) -> float:
        return dot(values, where) / structure.detail

    all_changed = share(in_place, either)
    moved = share(mismatch, either) - all_changed
    shares = {
        "changed_on_own_colours": share(changed, own),
        "added_on_own_colours": grain * share(added, own),
        "missing_on_own_colours": share(missing, own),
        "changed_within": share(changed, enclosed),
        "replaced_between": share(replaced, clearly_between),
        "replaced_within": share(moved_or_replaced, clearly_enclosed),
        "worst_changed_on_own_colours": worst(changed * own),
        "worst_missing_between": worst(missing * clearly_between),
        "worst_missing_on_same_ground": worst(missing * between * same_ground),
        "worst_missing_outside": worst(missing * outside * own),
        "worst_replaced_within": worst(replaced * clearly_enclosed),
        "worst_replaced_outside": worst(moved_or_replaced * outside),
        "spot_replaced_on_own_colours": largest(blur(moved_or_replaced * own, 1)),
        "changed_inside_outline": ramp(comparison.outline.where_mismatched, *_EDGE) * min(all_changed / _PANEL, 1),
        "outline_where_changed": comparison.outline.where_mismatched,
        "outline_where_matched": comparison.outline.where_matched,
        "moved": moved / (moved + all_changed + 0.03),
        "foreign": mean(comparison.foreign, structure.valid),
        "glare": mean(comparison.tone.glare, structure.valid),
        "roughness": mean(structure.residual, structure.inliers),
        "density": structure.detail / (total(structure.valid) + 1),
    }
    noise = mean(np.log(structure.residual + 0.004), structure.printed * (1 - structure.mismatch))
    residual = structure.residual * (structure.printed + surplus) * structure.interior
    inlier_zncc = comparison.alignment.similarity.inlier_zncc
    same_inks = same_ground * (1 - rise(comparison.tone.inks, *_OTHER_INKS))

    def peak(where: np.ndarray) -> float:
        """Against the residual of the parts that match, so that a clean frame shows a small difference."""
        return math.log((largest(blur(residual * where, _SPOT)) + 0.01) / (math.exp(noise) + 0.01))

    return {name: math.sqrt(max(value, 0)) for name, value in shares.items()} | {
        "peak_in_same_inks": peak(same_inks),
        "peak_on_same_ground": peak(same_ground),
        "peak_between": peak(clearly_between),
        "only_a_mark": ramp(-mean(between, structure.valid), *_MARK) * ramp(inlier_zncc, *_PRINT_ZNCC),
        "noise": noise,
        "detail": math.log(structure.detail),
        "blur": structure.imaging.blurriness,
    }


def _colour_cues(comparison: Comparison) -> Evidence:
    """Only where the detail matches or both are plain, since cover has other colours too. All are 0 without colour."""
    if not (chroma := comparison.chroma):
        return dict.fromkeys(("has_colour", "other_hue", "worst_other_hue", "other_ground", "colourless"), 0.0)
    weights, other = comparison.structure.inliers * comparison.same_print, rise(chroma.hue, *_OTHER_HUE)
    structure = comparison.structure
    plain = (1 - structure.printed) * (1 - structure.textured) * comparison.occlusion.between
    return {
        "has_colour": 1.0,
        "other_hue": math.sqrt(mean(other, weights)),
        "worst_other_hue": math.sqrt(worst(other * weights)),
        "other_ground": math.sqrt(mean(rise(chroma.hue, *_OTHER_GROUND) * plain, structure.valid)),
        "colourless": math.sqrt(ramp(-chroma.saturation, -0.5, 0.3)),
    }


def _solid_cues(comparison: Comparison) -> Evidence:
    """One logo or table fits many solids, each in some pose. So a small share must match all the more surely."""
    alignment = comparison.alignment
    support = alignment.descent.agreement * alignment.similarity.significance
    return {} if alignment.pose is None else {"solid_support": math.log(max(support, 0.01))}


def _rival_cues(contests: Collection[Contest], detail: float) -> Evidence:
    """Each against the enrolled look-alike that does best by it. All are 0 without any."""

    def most(values: list[float]) -> float:
        return math.sqrt(min(max(values, default=0), _NO_CONTEST))

    return {
        "has_rival": float(bool(contests)),
        "illegible": bool(contests) * (1 - ramp(detail, *_LEGIBLE)),
        "rival_preference": most([contest.preference for contest in contests]),
        "undecided": ramp(max((contest.preference for contest in contests), default=0), *_UNDECIDED),
        "contradicted": ramp(max((contest.preference for contest in contests), default=0), *_CONTRADICTED),
        "distinctive_residual": most([contest.residual for contest in contests]),
        "distinctive_overprint": most([contest.overprint for contest in contests]),
    }


def identity_cues(comparison: Comparison, contests: Collection[Contest]) -> Evidence:
    """Whether a print that is there is this one, against its look-alikes."""
    return (
        _print_cues(comparison)
        | _solid_cues(comparison)
        | _colour_cues(comparison)
        | _rival_cues(contests, comparison.structure.detail)
    )


def mirror_cues(gain: float) -> Evidence:
    """From `mirror_gain`, which is dear and so measured only of what passes the other tests."""
    return {"mirrored": ramp(gain, *_MIRRORED)}
