import numpy as np
import pandas as pd
import pytest

from export.projects import awkward, project_in, project_of, sales, with_gaps
from fitscope import InputError
from fitscope.cli import main
from fitscope.export.cells import as_cells
from fitscope.export.predictions import predict_file, predict_pasted, training_table
from fitscope.export.tables import save_table
from fitscope.project.file import Project

TWO = {"features": ["size", "region"]}


def expected(project, **columns):
    return project.result.predict(pd.DataFrame(columns))["prediction"].tolist()


def test_the_training_file_gives_the_fitted_values_and_their_error(tmp_path):
    project = project_in(tmp_path / "sales.csv")
    predicted = predict_file(project, tmp_path / "sales.csv")
    added = ["prediction", "confidence_low", "confidence_high", "prediction_low", "prediction_high", "note"]
    assert list(predicted.frame) == [*sales(), *added]
    np.testing.assert_allclose(predicted.frame["prediction"], project.result.fitted)
    assert f"RMSE is {project.result.errors['training']['rmse']:.4g}" in predicted.summary


def test_columns_match_loosely_and_rows_get_notes():
    project = project_of(sales(), **TWO)
    predicted = predict_pasted(project, " REGION \tSize\nWEST\t5\nsouth\t5\neast\t50\neast\t\n")
    assert predicted.columns_used == ["REGION", "Size"]
    assert predicted.frame["prediction"][0] == pytest.approx(expected(project, size=[5], region=["west"])[0])
    assert predicted.frame["prediction"].isna().tolist() == [False, True, False, True]
    for note, part in zip(predicted.frame["note"][1:], ["“south”", "outside", "missing"], strict=True):
        assert part in note
    assert "2 of 4 rows; 2 are blank and 1 is outside the training range" in predicted.summary


def test_rows_that_the_reader_skipped_are_mentioned():
    predicted = predict_pasted(project_of(sales(), **TWO), "size,region\n2,east\n3,west\n4,west\nSource: Ann,\n")
    assert len(predicted.frame) == 3 and "Skipped line 5" in predicted.summary


def test_a_last_row_with_a_stray_word_is_no_footer():
    frame = predict_pasted(project_of(sales(), **TWO), "size,region\n2,east\n3,west\n4,west\nabc,\n").frame
    assert frame["prediction"].isna().tolist() == [False, False, False, True]
    assert "size “abc” is not a number" in frame["note"][3]


def test_guarded_names_and_labels_match_when_read_back(tmp_path):
    frame = awkward().drop(columns="two\nlines")
    project = project_of(frame, "<b>")
    save_table(frame, tmp_path / "rows.csv")
    for predicted in (predict_file(project, tmp_path / "rows.csv"), predict_pasted(project, as_cells(frame))):
        np.testing.assert_allclose(predicted.frame["prediction"], project.result.fitted)


def test_a_missing_column_is_named_among_those_offered():
    with pytest.raises(InputError, match=r"called region.*size and other"):
        predict_pasted(project_of(sales(), **TWO), "size,other\n1,2\n")


@pytest.mark.parametrize(("model", "target"), [("ols", "price"), ("forest", "price"), ("forest", "region")])
def test_a_stray_word_is_not_a_missing_cell(model, target):
    project = project_of(sales(), target, model, features=["size", "day"], trees=5)
    text = "size,day\n2,2020-06-01\nbig,2020-06-01\nn/a,2020-06-01\n3,soon\nbig,soon\n4,2020-06-02\n"
    frame = predict_pasted(project, text).frame
    assert frame["prediction"].isna().tolist() == [False, True, model == "ols", True, True, False]
    assert frame.iloc[1, 2:-1].isna().all()
    assert frame["note"][4] == "size “big” is not a number; day “soon” is not a date"
    assert as_cells(frame.iloc[:2, :2]) == "size\tday\n2\t2020-06-01\nbig\t2020-06-01\n"


def test_a_column_of_only_stray_words():
    project = project_of(sales(), model="forest", features=["size", "day"], trees=5)
    assert predict_pasted(project, "size,day\nbig,soon\n").frame["note"][0].count("is not a") == 2


def test_other_columns_come_out_as_given():
    project = project_of(sales(), features=["size"])
    text = "year\tshare\tcost\twhen\tcard\tsize\tprediction\tNote\n"
    text += "007\t5%\t$3\t01/02/2024\t12345678901234567890\t2\t1\ta\n010\t-7.5%\t$4\t03/04/2024\t5\t3\t2\tb\n"
    predicted = predict_pasted(project, text)
    predicted.reading.require_certain(predicted.columns_used)
    assert as_cells(predicted.frame.iloc[:, :8]) == text
    assert {"prediction (2)", "note (2)"} <= set(predicted.frame)


def test_rows_are_read_as_the_training_file_was(tmp_path):
    text = sales().to_csv(index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    project = project_in(tmp_path / "sales.csv", text, features=["size", "day"])
    predicted = predict_pasted(project, "size;day\n1,500;01/02/2021\n")
    predicted.reading.require_certain(predicted.columns_used)
    assert predicted.frame["prediction"].tolist() == expected(project, size=[1.5], day=[pd.Timestamp("2021-02-01")])


def test_edits_are_repeated(tmp_path):
    state = project_in(tmp_path / "sales.csv").state
    state = state.editing("rename", column="size", name="area").setting(terms=["log(area)"])
    state = state.editing("kind", column="sold", kind="category").editing("kind", column="day", kind="number")
    state = state.editing("merge", column="region", groups=[["east", "north"]])
    project = Project(state)
    predicted = predict_file(project, tmp_path / "sales.csv")
    np.testing.assert_allclose(predicted.frame["prediction"], project.result.fitted)
    assert as_cells(predicted.frame[list(sales())]) == as_cells(sales())
    assert "price is given" in predicted.summary
    for name, value in (("size", 2), ("area", 2)):
        frame = predict_pasted(project, f"{name},year,region,day,sold\n{value},2000,north,2020-06-01,1.0\n").frame
        wanted = {"area": [2], "year": [2000], "region": ["east"], "day": [18414], "sold": ["1"]}
        assert frame["prediction"].tolist() == pytest.approx(expected(project, **wanted))


@pytest.mark.parametrize("text", ["5\twest", "5\twest\n2\teast\n"])
def test_pasted_rows_without_a_header_are_taken_in_order(text):
    project = project_of(sales(), **TWO)
    predicted = predict_pasted(project, text)
    assert predicted.frame["prediction"][0] == pytest.approx(expected(project, size=[5], region=["west"])[0])
    assert "taken in order as size and region" in predicted.summary


def test_a_class_that_was_never_seen_is_a_mistake():
    frame = pd.DataFrame({"x": np.arange(40.0) / 2, "y": pd.Categorical(["a"] * 20 + ["b"] * 20)})
    predicted = predict_pasted(project_of(frame, "y", "forest", trees=5), "x,y\n1,a\n19,b\n19,c\n1,b\n1,\n")
    assert list(predicted.frame)[2:] == ["prediction", "share[a]", "share[b]", "note"]
    assert predicted.summary.endswith("On the 4 rows where y is given, the error rate is 50.0%.")


def test_what_was_read_is_never_overwritten(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    project_in(tmp_path / "sales.csv").save("p.fitscope")
    (tmp_path / "new.csv").write_text(sales(3).to_csv(index=False))
    for name in ("sales.csv", "new.csv"):
        assert main(["predict", "p.fitscope", "new.csv", "-o", name]) == 2
        assert "read from" in capsys.readouterr().err


def test_the_training_table_says_what_each_row_was_used_for():
    project = Project(project_of(with_gaps(sales()), holdout=0.2).state.editing("leave_out", rows=[1, 3]))
    table, errors = training_table(project), project.result.errors
    assert table["used_for"][:4].tolist() == ["incomplete", "left out", table["used_for"][2], "left out"]
    assert table["validation_prediction"][[1, 3]].isna().tolist() == [False, True]
    fitted, held = (table[table["used_for"] == use] for use in ("training", "hold-out"))
    assert set(fitted["fold"]) == set(range(1, 11))
    assert (fitted["residual"] ** 2).mean() == pytest.approx(errors["training"]["mse"])
    assert (fitted["validation_residual"] ** 2).mean() == pytest.approx(errors["validation"]["mse"])
    assert (held["validation_residual"] ** 2).mean() == pytest.approx(errors["holdout"]["mse"])


def test_the_training_table_of_classes():
    project = project_of(sales(), "sold", "forest", trees=25, holdout=0.2)
    table = training_table(project)
    held = table[table["used_for"] == "hold-out"]
    wrong = held["validation_prediction"].astype(float) != held["sold"]
    assert wrong.mean() == pytest.approx(project.result.errors["holdout"]["error_rate"])
    np.testing.assert_allclose(table["validation_share[0]"] + table["validation_share[1]"], 1)


@pytest.mark.parametrize(
    ("written", "good", "bad"),
    [
        ("{} kg", ["5 kg", "5"], ["500 g", "500 lb", "5%", "£5"]),
        ("£{}", ["£5", "5"], ["€5000", "£1200m"]),
        ("{}", ["$5", "5"], ["500 g"]),
    ],
)
def test_a_cell_in_another_unit_is_blank(tmp_path, written, good, bad):
    text = "x,price\n" + "".join(f"{written.format(x)},{2 * x}\n" for x in range(1, 21))
    project = project_in(tmp_path / "sales.csv", text)
    for cells in (good + bad, bad, bad[:1], good[:1]):
        frame = predict_pasted(project, "id,x\n" + "".join(f"{at},{cell}\n" for at, cell in enumerate(cells))).frame
        np.testing.assert_allclose(frame["prediction"], [10 if cell in good else np.nan for cell in cells])
        assert [f"“{cell}” is not a number" in note for cell, note in zip(cells, frame["note"], strict=True)] == [
            cell in bad for cell in cells
        ]


def test_a_sparse_first_row_without_a_header_keeps_its_place():
    project = project_of(sales(), features=["region", "size", "year", "sold"])
    frame = predict_pasted(project, "north\t\t\t\nwest\t2\t2000\t1\neast\t3\t2001\t0\n").frame
    assert frame["prediction"].isna().tolist() == [True, False, False]
    assert "Skipped the empty line 1" in predict_pasted(project, "\t\t\t\nwest\t2\t2000\t1\n").summary


def test_a_logged_target_is_also_predicted_in_its_own_units():
    project = Project(project_of(sales(), **TWO).state.setting(log_target=True))
    predicted, logs = predict_pasted(project, "5\twest"), project_of(sales().assign(price=np.log(sales().price)), **TWO)
    wanted = predict_pasted(logs, "5\twest").frame[["prediction", "prediction_low", "prediction_high"]]
    np.testing.assert_allclose(predicted.frame[["median", "prediction_low", "prediction_high"]], np.exp(wanted))
    assert "The prediction is the mean price" in predicted.summary
