from datetime import datetime

import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_equal

from ftpl import InputError
from problems.tables.context import read_context

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def context(tmp_path):
    def context(text, names=("north", "south"), **options):
        (tmp_path / "load.csv").write_text(text)
        return list(read_context(tmp_path / "load.csv", len(names), names, **options))

    return context


@pytest.mark.parametrize(
    "text",
    [
        "date,South,north\n2024-03-14,,3\n2024-03-13,2,1\n",
        "date,South,north\n2024-03-14,inf,3\n2024-03-13,2,1\n",
        "day,name,mw\n2024-03-13,north,1\n2024-03-13,south,2\n2024-03-14,north,3\n",
    ],
)
def test_a_table_headed_like_the_costs_is_one_feature(context, text):
    rows = context(text, cost_column="price", missing=["1"])
    assert [row.time for row in rows] == [datetime(2024, 3, 13), datetime(2024, 3, 14)]
    assert_equal([row.values for row in rows], [{"load": [1, 2]}, {"load": [3, nan]}])


def test_in_any_other_table_each_column_is_a_feature(context):
    rows = context("round;rain;sky;name\n2;NA;None;\n1;0,5;Clear;Easter\n")
    assert rows == [
        (1, None, {"rain": 0.5, "sky": "clear", "name": "easter"}),
        (2, None, {"rain": None, "sky": "none", "name": None}),
    ]


def test_hourly_columns_fold_into_days_and_daily_ones_stay(context):
    hours = [f"h{hour:02}" for hour in range(24)]
    frame = pd.DataFrame({"wind": range(24)}, pd.date_range("2024-03-13", periods=24, freq="h"))
    (day,) = context(frame.assign(sun=1).to_csv(), hours, per_day=True)
    assert_equal(day.values, {"wind": range(24), "sun": [1] * 24})
    (gappy,) = context(frame.assign(sun=[float("inf")] + [1] * 23).to_csv(), hours, per_day=True)
    assert_equal(gappy.values["sun"], [nan] + [1] * 23)
    (same,) = context("date,holiday\n2024-03-13,1\n", hours, per_day=True)
    assert same == (day.stamp, day.time, {"holiday": 1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rain\n1\n", "needs a column of times"),
        ("round,rain\n1,1\n1,2\n", "two rows for round 1"),
        ("round,rain\n1,1\n2,2\n3,3x\n", "line 4, column 'rain'"),
    ],
)
def test_errors_name_the_cause(context, text, message):
    with pytest.raises(InputError, match=message):
        context(text)
