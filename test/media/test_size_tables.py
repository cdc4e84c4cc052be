import csv
import io
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitd_ros import MitdError
from mitd_ros.media.size_tables import SizeTable

NAMES = ["Müsli", "007", "tea, green"]
SIZES = [(0.165, 0.21), (1.2, None), (None, None)]
CLEAN = 'name,width (cm),height (cm)\nMüsli,16.5,21\n007,120,\n"tea, green",,\n'


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "sizes.csv"

    def read(content, names=NAMES):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = SizeTable(path, names)
        return [table.size(name) for name in names]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        "Name\tWidth [mm]\tHeight [mm]\nMüsli\t165\t210\n007\t1 200\ntea, green\n".encode("utf-16"),
        "sep=;\nProducts by width;;\n;;\nArtikel;Width in cm;Height in cm\nmüsli;16,5;21\n7;120;-\nTEA,  GREEN;;\n",
        ',file,heightMM,widthMM,\n0,Mu\u0308sli.jpg,210.0,165.0\n1,="007",NaN,"1,200"\n2,"tea, green"\n3,Sum,210,1365',
        'sku, name, w, h, unit\n1, Müsli, 16.5, 21, cm\n2, \'007, 1.2, , m\n3, "tea, green", , ,\n',
        "Name;Width, cm;Height, cm\nMüsli;16,5;21\n007;120\ntea, green",
        "Shelf width;2026\nname;width;height\n;[cm];[mm]\nMüsli;16,5;210\n007;120\ntea, green",
        "name;width;height\nMüsli;0,165;21 cm\nname;width;height\n007;1,200;n/a\ntea, green\nMüsli;1.65E-01;210mm\n",
    ],
)
def test_a_table_gives_the_same_sizes_however_it_was_saved(read, content):
    assert read(content) == SIZES


def test_inches(read):
    assert read('name,width (in),height\ntea,10,5"\n', ["tea"]) == [(0.254, 0.127)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        ("tea,0.1,0.2\n", "no header"),
        ("name,width (px)\ntea,1\n", "no header"),
        (b"PK\3\4", "workbook"),
        (b"name,width\n\0\0tea,1", "not text"),
        ("name,width\ntea,4.5\nmate,16.5\n", "line 3: 16.5 has no unit"),
        ("name;width (mm)\ntea;1.200\n", "line 2: 1.200 may be 1.2 or 1200"),
        ("name,width (cm)\ntea,16,5\n", "more cells"),
        ("name,width (cm)\ntea,16.May\n", "'16.May' is not a length"),
        ("name,width (cm)\ntea,-3\n", "not a length"),
        ("name,width (cm)\ntea,0\n", "leave the cell empty"),
        ("name,width (cm)\ntea,1e999\n", "leave the cell empty"),
        ("name,width (cm),unit\ntea,16,mm\n", "different units"),
        ("name,width,unit\ntea,1,yd\n", "'yd' is not a unit"),
        ("name,width (cm),width (in)\ntea,16,6\n", "several columns for the width"),
        ("name,width (cm)\ntea,16\nTea,17\n", "different sizes in lines 2 and 3"),
        ('name,width (cm)\n"mate,3\ntea,16\n', "line 2: a quote is never closed"),
        ("name,width (cm)\nmate,16\n", "no row"),
        ("a,b,width (cm)\ntea,mate,16\nmate,tea,17\n", "head one of them"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(MitdError, match=cause):
        read(content, ["tea"])


def test_a_row_is_never_taken_for_another_target(read):
    assert read("name,width\nTea,1\n07,2\n", ["tea", "Tea", "7", "007"]) == [None, (1, None), None, None]
    assert read("row,name,width\n1,2,0.2\n2,3,0.3\n", ["1", "2"]) == [None, (0.2, None)]
    assert read("name,width\nmate,ask Sam\ntea,1\n", ["tea"]) == [(1, None)]


@settings(max_examples=150)
@given(
    sizes=st.dictionaries(
        st.text("abé ,;'\"|.1", min_size=1, max_size=5).map("x{}x".format), st.integers(1, 30000), min_size=1
    ),
    delimiter=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_spreadsheet_writes_is_read_back(read, sizes, delimiter, mark, encoding, quoting):
    rows = [[name, f"{tenths / 10:.1f}".replace(".", mark)] for name, tenths in sizes.items()]
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows([["name", "width (mm)"], *rows])
    widths = [width for width, _ in read(text.getvalue().encode(encoding), list(sizes))]
    assert widths == pytest.approx([tenths / 10000 for tenths in sizes.values()])


def mutated(rng):
    data = bytearray(CLEAN.encode(rng.choice(["utf-8", "utf-16", "cp1252"])))
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        insert = rng.choice([*'",;\n\r\t.e-\0 ²٣\uffff', "9" * 400, "width", "mm", "1e9", ""]).encode()
        data[at : at + rng.randint(0, 3)] = rng.choice([insert, insert, rng.randbytes(1)])
    return bytes(data)


def test_a_damaged_table_gives_lengths_or_a_message(read):
    rng, refused = random.Random(0), 0
    for _ in range(1000):
        try:
            assert all(side is None or 0 < side < float("inf") for size in read(mutated(rng)) for side in size or ())
        except MitdError:
            refused += 1
    assert 100 < refused < 900


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        ("All sizes in cm,\nname,width\ntea,4\n", "line 1 says 'All sizes in cm'"),
        ("Sizes in inches\n\nname;width\ntea;4\n", "line 1 says 'Sizes in inches'"),
        ("Sizes (in)\nname,width\ntea,4\n", "line 1"),
        ("Maße in Zentimetern\nname,width\ntea,4\n", "line 1"),
        ("name,width,Einheit\ntea,4,cm\n", "line 2 says 'cm'"),
        ("name,width,Einheit\ntea,4,Zoll\n", "line 2 says 'Zoll'"),
        ("name,width,height (mm)\ntea,4,3\n", "line 1"),
        ("name,width,depthCM\ntea,4,3\n", "line 1"),
        ("name,width\ntea,4\n\n* measured in mm\n", "line 4"),
    ],
)
def test_a_bare_number_is_not_metres_if_the_table_speaks_of_another_unit(read, content, remark):
    with pytest.raises(MitdError, match=f"4 has no unit, and may not be metres, since {remark}"):
        read(content, ["tea"])


@pytest.mark.parametrize(
    "content",
    [
        "Products in stock in metres\nname,width,in stock\ntea,0.04,yes\n",
        "name,width,Einheit,note\ntea,0.04,m,fits a 10 cm shelf\nfoot cream,0.1\n",
        "All sizes in cm\nname,width (cm)\ntea,4\n",
        "name,width,unit\ntea,0.04,\nmate,4,cm\n",
    ],
)
def test_other_words_leave_a_size_alone(read, content):
    assert read(content, ["tea"]) == [(0.04, None)]
