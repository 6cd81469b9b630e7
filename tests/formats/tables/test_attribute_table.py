import pytest

from posebench_cli import InputError
from posebench_cli.formats.tables import attribute_table


def read(tmp_path, text, column, encoding="utf-8"):
    path = tmp_path / "table.txt"
    path.write_bytes(text.encode(encoding))
    table = attribute_table.read(path, column)
    return table.title, dict(zip(table.names, table.cells, strict=True))


@pytest.mark.parametrize("column", ["SKY", "2"])
@pytest.mark.parametrize(
    "text",
    [
        "name,sky\nmy a.jpg,light rain\nb.jpg,sun\n",
        "name, sky\r\nmy a.jpg, light rain\r\n,\r\nb.jpg, sun\r\n",
        "Sky, as seen in March\n\nImage name;sky\nmy a.jpg;light rain\nb.jpg;sun",
        "frame\tsky\nmy a.jpg\tlight rain\nframe\tsky\nb.jpg\tsun\n",
        '# The sky\n# name sky\nmy a.jpg  "light rain"\nb.jpg sun\n',
        '"picture","sky"\n"my a.jpg","light rain"\n"b.jpg","sun"\n',
    ],
)
def test_a_table_may_be_saved_in_any_way(tmp_path, text, column):
    title, found = read(tmp_path, text, column, "utf-16")
    assert (title, found) == ("sky", {"my a.jpg": "light rain", "b.jpg": "sun"})


def test_a_table_without_a_header_keeps_its_first_row_and_its_decimal_commas(tmp_path):
    found = read(tmp_path, "seq/frame-0 0,5 1,5\nseq/frame-1 2,5 3,5\n", "3")
    assert found == ("column3", {"seq/frame-0": "1,5", "seq/frame-1": "3,5"})


def test_the_names_need_not_come_first(tmp_path):
    assert read(tmp_path, ",Blur (px),file\n0,3,a\n1,,b\n", "blur")[1] == {"a": "3", "b": ""}


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("name,blur\na.jpg,1\n", "sky", "no column 'sky'. Give one of name, blur"),
        ("a.jpg,1\n", "0", "a number from 1 to 2"),
        ("a.jpg,rain\nb.jpg,sun\n", "rain", "no column 'rain'"),
        ("name,blur\na.jpg,1\n", "name", "holds the names"),
        ("name,blur,blur\na.jpg,1,2\n", "blur", "several columns"),
        ("name,blur\na.jpg,0,5\n", "blur", "line 2: has 3 cells"),
        ("name x blur\na.jpg 1 2\nb.jpg 3\n", "x", "line 3: has 2 cells"),
        ("name,blur\n,1\n", "blur", "line 2: the name is missing"),
        ('name,note,x\na.jpg,"two\nlines",1\n', "x", "line 2: a quote is not closed"),
        ("name,blur\n", "blur", "has no rows"),
        ("a.jpg\nb.jpg\n", "2", "is no table"),
        ("", "2", "is no table"),
        ('{"a.jpg": 1}', "2", "JSON"),
    ],
)
def test_what_is_refused(tmp_path, text, column, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, column)
