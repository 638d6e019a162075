"""Numbers that stand for a missing value."""

import numpy as np
import pandas as pd
import pytest

import fitscope
from data.reading.tables import codes, note, read
from fitscope.cli import main
from fitscope.data.reading import ReadOptions, read_pasted
from fitscope.project.state import State

AGES = (20 + np.arange(54) * 7 % 50).tolist()
SKEWED = np.round(np.random.default_rng(0).lognormal(3, 1, 200)).tolist()


def text(values, name="x"):
    return f"{name},n\n" + "".join(f"{value},{row}\n" for row, value in enumerate(values))


@pytest.mark.parametrize(
    ("rest", "missing"),
    [
        (AGES, [999] * 6),
        (AGES, [-999, -999]),
        (AGES, [-9999.0] * 3 + [999] * 2),
        (AGES, [997, 998, 999, 999]),
        (AGES, [-200] * 4),
        ([1, 2, 3, 4, 5] * 8, [99, 99]),
        ([0, 1] * 20, [-9, -9]),
        ([-3.5, 2.5, 8.1, -0.4, 12.0] * 4, [-99.9] * 3),
        ([1000 * age for age in AGES], [-99] * 3),
    ],
)
def test_a_repeated_code_far_from_the_rest_is_missing(rest, missing):
    reading = read(text(missing + rest))
    assert reading.frame.x.dropna().tolist() == rest
    found = note(reading, "missing-codes")
    assert found.prominent
    undone = read_pasted(text(missing + rest), found.choices[0].applied_to(ReadOptions()))
    assert undone.frame.x.tolist() == missing + rest
    assert not any(each.prominent for each in undone.notes)


@pytest.mark.parametrize(
    ("name", "values", "code"),
    [
        ("x", [*range(0, 990, 10), *[999] * 9], 999),
        ("x", [*SKEWED, 999, 999], 999),
        ("x", AGES + [999] * 100, 999),
        ("x", [*AGES, 999], 999),
        ("price", [*AGES, 999, 999], 999),
        ("x", AGES + [-1] * 9, -1),
    ],
    ids=["a cap", "a skewed amount", "most of the column", "once", "a price", "minus one"],
)
def test_one_that_could_be_real_is_kept_and_offered(name, values, code):
    reading = read(text(values, name))
    assert reading.frame[name].tolist() == values
    taken = read_pasted(text(values, name), note(reading, "possible-codes").choices[0].applied_to(ReadOptions()))
    assert taken.frame[name].dropna().tolist() == [value for value in values if value != code]


@pytest.mark.parametrize(
    "values",
    [[349, 999, 1299, 599, 999, 799, 249], [199, 299, 999, 499, 999, 799], [*range(100)] * 3, [-1, 0, 1] * 9,
     [*range(-99, 50)], [4.99, 9.99, 2.49, 7.5, 9.99, 1.2]],
)  # fmt: skip
def test_ordinary_nines_pass_without_a_word(values):
    assert not codes(read(text(values)))


def test_random_measurements_lose_nothing(rng):
    for _ in range(300):
        values = np.round(rng.choice([rng.normal, rng.gumbel])(rng.uniform(-100, 100), 15, rng.integers(6, 300)))
        assert read(text(values.tolist())).frame.x.notna().all()


@pytest.mark.parametrize(
    ("declared", "left"),
    [([0, 7], [1, 1]), ({"X": 0}, [2, 3]), ("x = 0, 7", [1, 3]), ("7; n = none", [2, 3]), ([], [3, 3])],
)
def test_codes_can_be_declared(tmp_path, declared, left):
    (tmp_path / "t.csv").write_text("x,n\n0,7\n7,0\n5,5\n")
    assert fitscope.read_table(tmp_path / "t.csv", missing_codes=declared).count().tolist() == left
    options = ReadOptions(missing_codes=declared)
    assert ReadOptions(missing_codes=options.codes_text) == options


@pytest.mark.parametrize(("declared", "cause"), [(["many"], "must be numbers"), ({"age": 9}, 'no column "age"')])
def test_a_wrong_declaration_is_refused(tmp_path, declared, cause):
    (tmp_path / "t.csv").write_text(text(AGES))
    with pytest.raises(fitscope.InputError, match=cause):
        fitscope.read_table(tmp_path / "t.csv", missing_codes=declared)


def test_new_rows_use_the_training_files_codes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.array(AGES + [999] * 4, float)
    pd.DataFrame({"x": x, "y": np.where(x < 999, x, 40) + np.arange(58) % 2}).to_csv("old.csv", index=False)
    new = pd.DataFrame({"x": [30, 999, -999, -999, 31, 32, 33, 34], "other": [1, 2, 3, 4, 2, 3, 999, 999]})
    new.to_csv("new.csv", index=False)
    assert main(["fit", "old.csv", "--target", "y", "--save", "p.fitscope"]) == 0
    assert main(["predict", "p.fitscope", "new.csv", "-o", "out.csv"]) == 0
    written, project = pd.read_csv("out.csv"), fitscope.open_project("p.fitscope")
    pd.testing.assert_frame_equal(written[["x", "other"]], new)
    result = fitscope.fit(fitscope.read_table("old.csv"), "y")
    assert result.to_dict()["coefficients"]["x"] == pytest.approx(1, abs=0.01)
    for predicted in (written, project.predict(new), project.result.predict(new), result.predict(new)):
        assert predicted.prediction.isna().tolist() == [False, True] + [False] * 6
    assert main(["describe", "new.csv", "--missing-codes", "-999,-99", "--missing-codes", "other=none"]) == 0


def test_a_code_that_is_sure_in_one_column_holds_in_the_others():
    wide = [-200, -200, *(9 * age - 170 for age in AGES)]
    assert "possible-codes" in codes(read(text(wide)))
    rows = "".join(f"{value},{-200 if row < 3 else row % 9}\n" for row, value in enumerate(wide))
    assert read(f"x,y\n{rows}").frame.isna().sum().tolist() == [2, 3]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("rent", [400, 450, 999, 420, 999, 410]),
        ("tier", [199, 249, 299, 999] * 3),
        ("low", [-9, -9, 0, 3, 7, 12, 15, 20, 25, 30]),
    ],
)
def test_prices_and_frosts_are_kept_and_pointed_out(name, values):
    reading = read(text(values, name))
    assert (reading.frame[name].tolist(), note(reading, "possible-codes").prominent) == (values, True)


@pytest.mark.parametrize("name", ["height_feet", "coffee_cups", "days_to_discharge"])
def test_a_word_within_a_word_makes_no_price(name):
    assert read(text([*AGES, 999, 999], name)).frame[name].isna().sum() == 2


@pytest.mark.parametrize("has_changed", [False, True])
def test_keeping_the_codes_keeps_edited_cells_unless_the_file_has_changed(tmp_path, has_changed):
    path, values = tmp_path / "table.csv", [*AGES, 999, 999]
    path.write_text(text(values))
    state = State.of_file(path).typing(0, "n", "7.5")
    path.write_text(text(values[::-1] if has_changed else values))
    table = state.read_again(ReadOptions(missing_codes=[])).table
    assert (table.values("x").max(), table.values("n")[0]) == (999, 0 if has_changed else 7.5)
