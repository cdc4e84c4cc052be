"""What the verifier is told about an alignment. Measuring is here; weighing is there."""

from typing import NamedTuple

from mitd_ros.vision.alignment.comparison import Similarity


class Evidence(NamedTuple):
    similarity: Similarity
    """How well the patch's detail is matched."""
    inliers: int = 1
    """Feature matches behind the hypothesis."""
    is_other_print: bool = False
    """Whether the frame shares only a part of the print; see `lookalike`."""
    is_ambiguous: bool = False
    """Whether another enrolled object fits as well, while a part that might tell them apart is hidden."""
