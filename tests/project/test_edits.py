"""Conditions on rows."""

import pandas as pd
import pytest

from fitscope.data.table import Table
from fitscope.project.edits import matching

TABLE = Table.of(
    pd.DataFrame(
        {
            "size": pd.Categorical(["2", "9", "10", None]),
            "gene": pd.Categorical(["AA", "Aa", "aa", "AA"]),
            "x": [1, 2, None, 4],
        }
    )
)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        (("size", "<", "9"), [0]),
        (("size", "is missing", ""), [3]),
        (("gene", "=", "Aa"), [1]),
        (("gene", "contains", "a"), [0, 1, 2, 3]),
        (("x", "≠", "2"), [0, 3]),
    ],
)
def test_a_condition_finds_its_rows(condition, rows):
    assert matching(TABLE, *condition).nonzero()[0].tolist() == rows
