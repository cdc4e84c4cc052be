"""Regions and lengths as people type or paste them."""

from argparse import ArgumentTypeError
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitd_ros import MitdError
from mitd_ros.cli import options
from mitd_ros.cli.views import as_regions
from mitd_ros.vision.geometry.homography import area, region_corners

BOX, CORNERS = [10, 20, 300, 400], [1, 2, 300, 2.5, 300, 400, -1, 400]
PIECES = ["0", "20", "300", "-5", ".5", "1e3", "1e999", "nan", "9" * 400, "\u0661", "_", "cm", "m", *",,,; ()[]\n"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(10, 20, 300, 400)", BOX),
        ("[10,20,300,400]", BOX),
        ("10, 20, 300, 400,", BOX),
        ("10\xa020\t300 400\r", BOX),
        ("\uff11\uff10\uff0c20\uff0c300\uff0c400", BOX),
        ("[[1, 2], [300, 2.5], [300, 400], [-1, 400]]", CORNERS),
        ("(1,2) (300,2.5) (300,400) (\u22121,400)", CORNERS),
        ("1,2;300,2.5;300,400;-1,400", CORNERS),
        ("[[  1.    2. ]\n [300.    2.5]\n [300.  400. ]\n [ -1.  400. ]]", CORNERS),
        (" ALL ", None),
    ],
)
def test_spellings_of_a_region(text, expected):
    assert options.region(text) == expected


@pytest.mark.parametrize("text", ["10,,20,300,400", "1_0,20,300,400", "(10,20),(300,400)", "10,5;20;300;400", "()", ""])
def test_a_region_that_could_mean_something_else_is_refused(text):
    with pytest.raises(ArgumentTypeError, match="X,Y,WIDTH,HEIGHT"):
        options.region(text)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=300)
@given(st.sampled_from([BOX, CORNERS]), st.lists(st.tuples(st.integers(0, 14), st.sampled_from(PIECES)), max_size=3))
def test_any_typed_region_is_refused_or_lies_on_the_picture(numbers, slips):
    pieces = " , ".join(map(str, numbers)).split()
    for place, piece in slips:
        pieces[place % len(pieces)] = piece
    with suppress(ArgumentTypeError, MitdError):
        corners = region_corners(as_regions([options.region("".join(pieces))])[0], (480, 640), "it")
        assert np.isfinite(corners).all()
        assert 0 < area(corners) <= 2 * 480 * 640


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=3).map("".join))
def test_any_typed_length_is_refused_or_is_a_length(text):
    with suppress(ArgumentTypeError):
        assert 0 < options.length(text) < np.inf


@pytest.mark.parametrize(
    ("text", "metres"),
    [("16.5cm", 0.165), (" 165 MM", 0.165), ("1.500", 1.5), (".5", 0.5), ("2.m", 2), ("10in", 0.254)],
)
def test_spellings_of_a_length(text, metres):
    assert options.length(text) == metres


@pytest.mark.parametrize("text", ["1,500mm", "1.500.000mm", "15", "-1", "0cm"])
def test_a_length_in_doubt_is_refused(text):
    with pytest.raises(ArgumentTypeError):
        options.length(text)


def test_a_length_too_long_for_a_number_is_refused():
    with pytest.raises(ArgumentTypeError, match="not a length"):
        options.length("9" * 400 + "m")
