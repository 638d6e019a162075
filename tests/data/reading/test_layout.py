import pytest

from data.reading.tables import codes, content, note, read
from fitscope.data.reading import read_file
from fitscope.errors import InputError

BODY = "Oslo,1.5,10\nRome,2.5,20\nBern,4.5,35\n"
CLEAN = "city,x,y\n" + BODY
TABLE = {"city": ["Oslo", "Rome", "Bern"], "x": [1.5, 2.5, 4.5], "y": [10, 20, 35]}


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        (CLEAN, set()),
        (CLEAN.replace("\n", "\r\n"), set()),
        (CLEAN.replace("\n", "\r"), set()),
        (CLEAN.replace(",", " , "), set()),
        (CLEAN.replace(",", "   "), set()),
        (CLEAN.replace(",", "|"), set()),
        (CLEAN.replace("\n", ",,\n") + ",,,,\n", set()),
        (",,,\n" + "".join(f",{line}\n" for line in CLEAN.split()), set()),
        ("sep=:\n" + CLEAN.replace(",", ":"), set()),
        ('city, x, y\n"Oslo", "1.5", 10\n"Rome", "2.5", 20\n"Bern", "4.5", 35', set()),
        ("| city | x | y |\n|:--|--:|---|\n| Oslo | 1.5 | 10 |\n| Rome | 2.5 | 20 |\n| Bern | 4.5 | 35 |", set()),
        ("city  x    y\n----  ---  --\nOslo  1.5  10\nRome  2.5  20\nBern  4.5  35\n", set()),
        ("# city x y\n" + BODY.replace(",", " "), set()),
        ("# made by a script\n#city,x,y\n" + BODY, {"above"}),
        ("Cities\n\n" + CLEAN, {"above"}),
        ("Cities, large and small, of Europe\n\n" + CLEAN, {"above"}),
        ("Cities,,\n,,\n" + CLEAN, {"above"}),
        ("Cities of Europe\n" + CLEAN.replace(",", " "), {"above"}),
        ("Cities, large and small\nAs of May, 2024\n" + CLEAN.replace(",", ";"), {"above"}),
        ('# a, b, "c\n# d\n' + CLEAN, {"above"}),
        ("Exported,2024-01-31\nRows,3\nBy,Ann\n" + CLEAN, {"above"}),
        ("From,1,2\nTo,3,4\n\n" + CLEAN, {"above"}),
        ("Place,Measures,\n" + CLEAN, {"above"}),
        ("Place,Measures,Measures\n" + CLEAN, {"above"}),
        ("city,x,y\n,m,kg\n" + BODY, {"units"}),
        ("city,x,y\n[-],[m/s],[°C]\n" + BODY, {"units"}),
        ("city,x,y\nWhere?,How far is it?,How many?\n" + BODY, {"units"}),
        (CLEAN.replace("\nRome", "\n  \nRome"), {"empty-rows"}),
        (CLEAN.replace("\nRome", "\n# checked, twice, by Ann, and Bo\nRome"), {"comments"}),
        (CLEAN.replace("\nRome", "\ncity,x,y\nRome"), {"comments"}),
        (f"```csv\n{CLEAN}```\n", {"above", "comments"}),
        ("".join(f'"{line}"\n' for line in CLEAN.split()), set()),
        ("logger,7,North,v2,a,b\n" + CLEAN, {"above"}),
        ("city,x,y\n5s,10n,10n\n" + BODY, {"units"}),
        (CLEAN + "Total,8.5,65\n", {"footer"}),
        (CLEAN + ",8.5,65\n", {"footer"}),
        (CLEAN + "All cities,8.5,65\n", {"footer"}),
        (CLEAN + "Mean,2.833,21.67\nTotal,8.5,65\n\nSource: a survey\n", {"footer"}),
        (CLEAN + "Figures are rounded to halves\n", {"footer"}),
        (CLEAN + "\nSource: Ann, Bo, Cy, Di and others\n* provisional\n", {"footer"}),
        (CLEAN + "\nland,area,people\nNorway,3,5\n", {"footer"}),
        (CLEAN.replace("\nRome", "\nParis, TX,1.5,3\nRome"), {"long-rows"}),
    ],
)
def test_the_table_is_found_and_what_was_skipped_is_noted(text, noted):
    reading = read(text)
    assert content(reading) == TABLE
    assert codes(reading) == noted


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("x\n1\n2", {"x": [1, 2]}),
        (
            "id,Sales,,Cost,\n,2023,2024,2023,2024\na,1,2,3,4",
            {"id": ["a"], "Sales 2023": [1], "Sales 2024": [2], "Cost 2023": [3], "Cost 2024": [4]},
        ),
        (",x\na,2000\nb,5\n\nc,1999\nd,7\ne,8\nf,9", {"column 1": list("abcdef"), "x": [2000, 5, 1999, 7, 8, 9]}),
        ("a,b\n1,2\n3,4\n(2 rows)", {"a": [1, 3], "b": [2, 4]}),
        ("name,1 Mo,2 Yr\nA,5,4\nB,6,3", {"name": ["A", "B"], "1 Mo": [5, 6], "2 Yr": [4, 3]}),
        ('"a","b"\n"say \\"hi\\", ok",1\n"z",2', {"a": ['say "hi", ok', "z"], "b": [1, 2]}),
        ("#YY MM\n#yr mo\n2024 1\n2023 5", {"YY": [2024, 2023], "MM": [1, 5]}),
        ("By Ann, Bo\nfree to use\nas is\n" + "1.5,2\n" * 5, {"column 1": [1.5] * 5, "column 2": [2] * 5}),
        (",q,a\nr,s,t\nu,v,w", {"column 1": ["r", "u"], "q": ["s", "v"], "a": ["t", "w"]}),
        ("x\n1\nNA\n2", {"x": [1, None, 2]}),
        ("x\n1,5\n2,25", {"x": [1.5, 2.25]}),
        ("net price\n1,200.5\n2,350", {"net price": [1200.5, 2350]}),
        ("day\n3 Jan 2024\n4 Jan 2024", {"day": ["2024-01-03", "2024-01-04"]}),
        ("city\nNew York\nSan Jose\nRome", {"city": ["New York", "San Jose", "Rome"]}),
        ("full name\nAnn Lee\nBo Chen", {"full name": ["Ann Lee", "Bo Chen"]}),
        ("name\nLee, Ann\nChen, Bo", {"name": ["Lee, Ann", "Chen, Bo"]}),
        ("item\nItem 1\nItem 2", {"item": ["Item 1", "Item 2"]}),
        ("Some heights\n\nh\n1\n2\n3", {"h": [1, 2, 3]}),
        ("1.5\n2.5", {"column 1": [1.5, 2.5]}),
        ("7", {"column 1": [7]}),
        ("a,b\n1,x", {"a": [1], "b": ["x"]}),
        ("a,b\nx,y", {"a": ["x"], "b": ["y"]}),
        ("1,2.5,3", {"column 1": [1], "column 2": [2.5], "column 3": [3]}),
        ("1,5;2\n2,5;3", {"column 1": [1.5, 2.5], "column 2": [2, 3]}),
        ("1 2 3\n4 5 6", {"column 1": [1, 4], "column 2": [2, 5], "column 3": [3, 6]}),
        ("a,1\nb,2", {"column 1": ["a", "b"], "column 2": [1, 2]}),
        ("y,n\nn,n\ny,y", {"column 1": ["y", "n", "y"], "column 2": ["n", "n", "y"]}),
        ("land,2020,2021\nA,5,7\nB,6,4", {"land": ["A", "B"], "2020": [5, 6], "2021": [7, 4]}),
        ("land,2020\nA,5\nB,6", {"land": ["A", "B"], "2020": [5, 6]}),
        ("A,2020\nB,1999\nC,2004", {"column 1": ["A", "B", "C"], "column 2": [2020, 1999, 2004]}),
        (",0,1\n0,2.5,1\n1,4,3", {"column 1": [0, 1], "0": [2.5, 4], "1": [1, 3]}),
        ("0,1,2\n5,2.5,1\n1,4,3", {"0": [5, 1], "1": [2.5, 4], "2": [1, 3]}),
        (
            "id,400,410,420\n1,.5,.2,.3\n2,.1,.4,.2",
            {"id": [1, 2], "400": [0.5, 0.1], "410": [0.2, 0.4], "420": [0.3, 0.2]},
        ),
        ("land,1/22/20,1/23/20\nA,5,7\nB,6,4", {"land": ["A", "B"], "1/22/20": [5, 6], "1/23/20": [7, 4]}),
        ("x,y\nr1,1,2\nr2,3,4", {"column 1": ["r1", "r2"], "x": [1, 3], "y": [2, 4]}),
        ('"x"\n"a" 1\n"b" 3', {"column 1": ["a", "b"], "x": [1, 3]}),
        ("x,y\n1,2,\n3,4,", {"x": [1, 3], "y": [2, 4]}),
        (",x\na,1\nb,2", {"column 1": ["a", "b"], "x": [1, 2]}),
        ("x,x,,x (2)\n1,2,3,4", {"x": [1], "x (3)": [2], "column 3": [3], "x (2)": [4]}),
        ("#,x\n1,5\n2,6", {"#": [1, 2], "x": [5, 6]}),
        ("# of rooms,x\n1,5\n2,6", {"# of rooms": [1, 2], "x": [5, 6]}),
        ("colour,x\n#ff0000,5\n#00ff00,6", {"colour": ["#ff0000", "#00ff00"], "x": [5, 6]}),
        ("tag,x\nnone yet,4\n#a,5\n#b,6", {"tag": ["none yet", "#a", "#b"], "x": [4, 5, 6]}),
        ("a,b,c\n1,2\n3,4,5\n6", {"a": [1, 3, 6], "b": [2, 4, None], "c": [None, 5, None]}),
        (
            "a,b,c,d,e\n1,,,,\n2,3,,,\n4,,,,5",
            {"a": [1, 2, 4], "b": [None, 3, None], "c": [None] * 3, "d": [None] * 3, "e": [None, None, 5]},
        ),
        ('a,"b\nc"\n"x\ny",1\n"say ""hi""",2', {"a": ["x y", 'say "hi"'], "b c": [1, 2]}),
        ('a,b\n5" disk,1\n"open,2\n"z",3', {"a": ['5" disk', '"open', "z"], "b": [1, 2, 3]}),
        ("a,b\nx;y,1\nz;w,2", {"a": ["x;y", "z;w"], "b": [1, 2]}),
        ("a\tb\nx, y\t1\nz, w\t2", {"a": ["x, y", "z, w"], "b": [1, 2]}),
        ("a\tb\tc\n1\t\t2\t3\n4\t5\t6\n7\t8\t\t9", {"a": [1, 4, 7], "b": [2, 5, 8], "c": [3, 6, 9]}),
        ("a\tb\tc\n1\t\t3\n4\t5\t6", {"a": [1, 4], "b": [None, 5], "c": [3, 6]}),
        ("city,x\nOslo,unclear\nRome,1\nBern,2", {"city": ["Oslo", "Rome", "Bern"], "x": [None, 1, 2]}),
        ("x,y\n1,2\n\n3,oops\n5,6\n7,8\n9,1", {"x": [1, 3, 5, 7, 9], "y": [2, None, 6, 8, 1]}),
        ("film,x\nUp,1\nHer,2\nTotal Recall,7", {"film": ["Up", "Her", "Total Recall"], "x": [1, 2, 7]}),
        ("name,x\nAnn,1\nBo,2\nMax,7", {"name": ["Ann", "Bo", "Max"], "x": [1, 2, 7]}),
        (
            "land,x,y\nChad,1,2\nPeru,3,4\nTogo,,",
            {"land": ["Chad", "Peru", "Togo"], "x": [1, 3, None], "y": [2, 4, None]},
        ),
        ("Station:,North\nMade by:,Ann\nt,v\n1,5\n2,6", {"t": [1, 2], "v": [5, 6]}),
        (
            ",2020,,2021,\nid,lo,hi,lo,hi\na,1,2,3,4",
            {"id": ["a"], "2020 lo": [1], "2020 hi": [2], "2021 lo": [3], "2021 hi": [4]},
        ),
        (
            "Staff list\n\nname,role,team\nAnn,boss,x\nBo,cook,y",
            {"name": ["Ann", "Bo"], "role": ["boss", "cook"], "team": ["x", "y"]},
        ),
        (
            "city      mean age  n\nNew York      31.5  7\nRome                8\nSan Jose      28.0  9\n",
            {"city": ["New York", "Rome", "San Jose"], "mean age": [31.5, None, 28], "n": [7, 8, 9]},
        ),
        ("     a  b\n0  1.5  x\n1  2.5  y", {"column 1": [0, 1], "a": [1.5, 2.5], "b": ["x", "y"]}),
    ],
)
def test_small_and_odd_tables(text, table, tmp_path):
    (tmp_path / "table.txt").write_text(text)
    reading = read_file(tmp_path / "table.txt")
    assert content(reading) == table
    assert content(read_file(tmp_path / "table.txt", reading.options)) == table


def test_a_pasted_column_of_decimal_commas_is_one_column():
    assert content(read("1,5\n2,25\n")) == {"column 1": [1.5, 2.25]}


def test_the_user_can_place_the_header_or_say_that_there_is_none():
    assert content(read("a,b\nc,d\n1,2", header_row=2)) == {"c": [1], "d": [2]}
    assert content(read("a,b\nc,d", header_row=0)) == {"column 1": ["a", "c"], "column 2": ["b", "d"]}
    choice = note(read("5,3.5\n1,2"), "no-header").choices[0]
    assert content(read("5,3.5\n1,2", **{choice.option: choice.value})) == {"5": [1], "3.5": [2]}


def test_a_footer_can_be_kept():
    assert content(read(CLEAN + "Total,8.5,65", keep_footer=True))["y"] == [10, 20, 35, 65]


def test_totals_that_do_not_add_up_are_kept_and_pointed_out():
    reading = read("sex,n\nM,1\nF,2\nAll total,7\nM,4\nF,5\nTotal,2\nM,1")
    assert "rows 3 and 6" in note(reading, "totals").text


@pytest.mark.parametrize(
    ("rows", "skipped"),
    [
        ("N,1\nN,2\nN Total,3\nS,4\nS,6\nS Total,10\nGrand Total,13", "lines 4 and 7"),
        ("Total N,3\nN,1\nN,2\nTotal S,10\nS,4\nS,6", "lines 2 and 5"),
    ],
)
def test_subtotals_are_skipped_unless_they_are_wanted(rows, skipped):
    reading = read(f"region,n\n{rows}")
    assert content(reading)["n"] == [1, 2, 4, 6]
    assert skipped in note(reading, "subtotals").text
    assert len(read(f"region,n\n{rows}", keep_footer=True).frame) == rows.count("\n") + 1


def test_many_rows_that_are_too_long_are_refused():
    with pytest.raises(InputError, match=r"line 3.*Put quotes"):
        read("a,b\nx,5\ny,1,200\nz,7\nw,3,400\nv,2")


@pytest.mark.parametrize(("text", "cause"), [("", "empty"), ("\n,,\n,,", "empty"), ("a,b,c\n", "no rows")])
def test_no_table(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
