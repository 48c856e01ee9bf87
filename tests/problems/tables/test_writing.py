import csv

import numpy as np
import pytest

from ftpl import InputError
from problems.tables import read_table, write_csv


def test_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    path = tmp_path / "out.csv"
    risky = ["=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "\t=1", "\r=1"]
    plain = [-1.5, np.float32(-2), np.int64(-3), "-4", 'a,"b"', None, np.nan]
    write_csv(path, risky, [risky, plain])
    with path.open(newline="") as file:
        header, first, second = csv.reader(file)
    assert header == first == ["'" + text for text in risky]
    assert second == ["-1.5", "-2.0", "-3", "-4", 'a,"b"', "", ""]


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def rows():
        yield [1]
        raise KeyboardInterrupt

    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_csv(path, ["x"], rows())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_gzip_round_trip(tmp_path):
    path = tmp_path / "out.csv.gz"
    write_csv(path, ["é", "x"], [["a", 0.1 + 0.2]])
    assert path.read_bytes()[:2] == b"\x1f\x8b"
    assert read_table(path, needs=["é"]).numbers(1).tolist() == [0.1 + 0.2]


@pytest.mark.parametrize("name", ["absent/out.csv", "."])
def test_unwritable_paths(tmp_path, name):
    with pytest.raises(InputError, match="cannot write"):
        write_csv(tmp_path / name, ["x"], [])
