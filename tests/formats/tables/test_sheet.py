import pytest

from posebench_cli import InputError
from posebench_cli.formats.tables import sheet

PLAIN = 'method,family,Heads,Size\n"A, B",Matching,0.7/0.4,5 MB\nOurs,,,\n'


def read(content, tmp_path, encoding="utf-8"):
    (tmp_path / "s.csv").write_bytes(content.encode(encoding))
    return sheet.read(tmp_path / "s.csv")


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (PLAIN, "utf-8"),
        (PLAIN.replace("\n", "\r\n"), "utf-8-sig"),
        ("Method\tFamily\tHeads\tSize\nA, B\tMatching\t0.7/0.4\t5 MB\nOurs\t\t\t\n", "utf-16"),
        ("sep=;\n;;;;\n;method;family;Heads;Size\n;A, B;Matching;0.7/0.4;5 MB\n;Ours;;;", "utf-8"),
        ("Each method of the paper\n# method\n" + PLAIN + "# Left out,,,\n\n,,,\n", "utf-8"),
        (',method,family,Heads,Size\n0,"A, B",Matching,0.7/0.4,5 MB\n1,Ours,,,\n', "utf-8"),
        (
            "|method|family|Heads|Size|\n|:--|--|\n| A, B | Matching | 0.7/0.4 | 5 MB |\n|Ours||||",
            "utf-8",
        ),
    ],
)
def test_it_may_be_saved_in_many_ways(content, encoding, tmp_path):
    found = read(content, tmp_path, encoding)
    assert found.headings == ["Heads", "Size"]
    assert [list(row.texts.values()) for row in found.rows] == [
        ["A, B", "Matching", "0.7/0.4", "5 MB"],
        ["Ours", "", "", ""],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("name,Heads\nA,1\n", "no header with a column `method`"),
        ("method,Heads\n", "no row"),
        ("method,Heads,Heads\nA,1,2\n", "line 1: two columns"),
        ("method,Heads,Size\nA,87,5,\n", "line 2: has 4 cells.*decimal points"),
        ("method,,Heads\nA,3,1\n", "line 2: '3' stands in a column without a heading"),
        ("method,day,night,All\nA,80.1,75.5\n", "line 2: has 3 cells under 4.*column 'All'"),
        ("method,Heads\n,1\n", "line 2: the method's name is missing"),
        ('method,Heads\n"A\nB",1\n', "line 2: a quoted cell"),
        ("method Heads Size\nA 5\n", "line 2: .*Spaces cannot mark an empty cell"),
        ("method,Heads\nA;1\n", "line 2: .*one separator"),
        ("method,Heads\nMüller,1\n", "line 2: .*UTF-8"),
        ("method,Heads\n" + "A,1\n" * (sheet.MAX_ROWS + 1), "over the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(content, tmp_path, "latin-1")
