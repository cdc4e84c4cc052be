import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitd_ros import LibraryError
from mitd_ros.library.file_names import file_name, frame_name, name_in_file
from mitd_ros.names import check_name

LETTERS = st.characters(whitelist_categories=("L", "M", "N", "P", "S", "Zs"))
NAMES = (st.text(LETTERS, min_size=1, max_size=30) | st.text("aA_-./ 1", min_size=1, max_size=5)).filter(str.strip)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(NAMES)
def test_any_name_has_a_safe_file_and_frame(name):
    assert re.fullmatch(r"[a-z0-9][a-z0-9_-]*\.mitd", file_name(name))
    assert re.fullmatch(r"[A-Za-z]\w*", frame_name(name), re.ASCII)
    assert name_in_file(file_name(name), name) == check_name(name) == check_name(check_name(name))
    assert file_name(unicodedata.normalize("NFD", name)) == file_name(name)


@pytest.mark.parametrize("spell", [file_name, frame_name])
def test_similar_names_stay_distinct(spell):
    names = ["tea", "Tea", "TEA", "téa", "tea.", "a b", "a_b", "a-b", "a/b", "a  b", "茶", "咖啡", "x" * 127, "x" * 128]
    names += [file_name("Tea").removesuffix(".mitd"), frame_name("a b")]
    assert len(set(map(spell, names))) == len(names)


def test_plain_names_are_spelled_as_they_are():
    assert (file_name(" tea_box2 "), frame_name("Tea_box2")) == ("tea_box2.mitd", "Tea_box2")
    assert file_name("Crème brûlée").startswith("creme_brulee--")
    assert file_name("nul") != "nul.mitd"


@pytest.mark.parametrize("name", ["", " \t", "a\0b", "a\nb", "\x1b[2J", "a\u202eb", "caf\udce9", "x" * 129, None, 7])
def test_what_is_no_name_is_refused(name):
    with pytest.raises(LibraryError, match="name"):
        check_name(name)
