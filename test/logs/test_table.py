import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swmpo_ros.errors import InputError
from swmpo_ros.logs.formats import table
from swmpo_ros.logs.formats.table import read_numeric_table, read_text_table
from swmpo_ros.logs.load import read_log, read_source
from swmpo_ros.logs.steps import COLUMNS

CLEAN = "time,cmd_v,vx,wz\n0.0,0.5,0.25,-0.125\n0.1,,0.3,0.0\n0.2,1.125,0.35,\n"
VARIANTS = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": '"'
    + CLEAN.replace(",", '"|"').replace(".", ",").replace("|", ",").replace("\n", '"\n"')[:-1],
    "aligned with spaces": CLEAN.replace(",,", ",nan,")
    .replace(",\n", ",NaN\n")
    .replace(",", "   "),
    "case and spaces": CLEAN.replace("time,cmd_v,vx", " Time , CMD V,Vx"),
    "units": CLEAN.replace("time,cmd_v,vx", "time (s),cmd_v [m/s],vx"),
    "row of units": CLEAN.replace("wz\n", "wz\ns,[m/s],,rad/s\n"),
    "row of dashes for units": CLEAN.replace("wz\n", "wz\n-,-,,-\n"),
    "dashes among units": CLEAN.replace("wz\n", "wz\ns,-,m/s,[-]\n"),
    "decimal commas and points": CLEAN.replace(",", ";")
    .replace("0.5", "0,5")
    .replace("0.35", "0,35"),
    "titles": "Run 3 of the time trial, in the snow\nsep=,\n,,,\n" + CLEAN,
    "commented header": "# made by numpy\n# " + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "short rows": CLEAN.replace(",\n", "\n"),
    "repeated header": CLEAN.replace("0.1,,", "time,cmd_v,vx,wz\n0.1,,"),
    "words for blanks": CLEAN.replace(",,", ",NA,").replace(",\n", ",#N/A\n"),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "unnamed index": "".join(
        f"{k - 1 if k else ''},{line}\n" for k, line in enumerate(CLEAN.split())
    ),
}


def saved(folder, text, name="log.csv"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def as_text(rows):
    lines = [",".join("" if v != v else repr(v) for v in row) for row in rows.tolist()]
    return "\n".join([",".join(COLUMNS), *lines]) + "\n"


@pytest.mark.parametrize("variant", VARIANTS)
def test_spreadsheet_variants_give_the_clean_values(tmp_path, variant):
    expected = [[0.0, 0.5, 0.25, -0.125], [0.1, np.nan, 0.3, 0.0], [0.2, 1.125, 0.35, np.nan]]
    path = saved(tmp_path, VARIANTS[variant])
    samples, notes = read_source(path)
    np.testing.assert_array_equal(samples[:, [0, 1, 9, 14]], expected)
    assert not notes
    np.testing.assert_array_equal(read_numeric_table(path)[1], expected)


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False)] * 2), min_size=1, max_size=8),
    st.sampled_from(",;\t| "),
)
def test_any_numbers_survive(tmp_path_factory, rows, separator):
    text = "\n".join(separator.join(map(str, row)) for row in [("a", "b"), *rows])
    names, values = read_numeric_table(saved(tmp_path_factory.mktemp("table"), text))
    assert names == ["a", "b"]
    np.testing.assert_array_equal(values, rows)


def test_text_columns_are_left_out_of_a_numeric_table(tmp_path):
    text = "Levels of the river\nday,place,level\n2024-01-01,Mill Bridge,1.5\n2024-01-02,Ford,2\n"
    names, values = read_numeric_table(saved(tmp_path, text))
    assert (names, values.tolist()) == (["level"], [[1.5], [2.0]])
    names, values = read_numeric_table(saved(tmp_path, "A title\nwater level\n1\n2\n"))
    assert (names, values.tolist()) == (["water level"], [[1.0], [2.0]])


@pytest.mark.parametrize("cell", ["1,202,003.5", "1.202.003,5", "1 202 003,5", "1'202'003.5"])
@pytest.mark.parametrize("space", [" ", "\N{NARROW NO-BREAK SPACE}"])
def test_thousands_may_be_set_apart(tmp_path, cell, space):
    cell = cell.replace(" ", space)
    text = f"flow;level\n{cell};1\n-{cell[:5] + cell[-2:]};2\n"
    assert read_numeric_table(saved(tmp_path, text))[1].tolist() == [[1202003.5, 1], [-1202.5, 2]]


@pytest.mark.parametrize("blank", ["", "NA"])
def test_rows_that_begin_with_blanks_keep_their_place(tmp_path, blank):
    text = f"day,mean\nMon,{blank}\nTue,{blank}\nWed,1.5\nThu,{blank}\n"
    values = read_numeric_table(saved(tmp_path, text))[1]
    np.testing.assert_array_equal(values[:, 0], [np.nan, np.nan, 1.5, np.nan])


def test_text_tables_keep_their_cells_as_text(tmp_path):
    path = saved(tmp_path, "My doors\nState;Action\n\n007; NA\n")
    assert read_text_table(path, ["state", "action"]) == (["state", "action"], [["007", "NA"]])
    with pytest.raises(InputError, match="next_state"):
        read_text_table(path, ["state", "next_state"])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "is empty"),
        ("time,vx\n", "no rows"),
        ("0,1\n1,2\n", "no header"),
        ("t,vx\n0,1\n", "no time column"),
        ("time,vx,VX\n0,1,1\n", "two columns named vx"),
        ("time (days),vx\n0,1\n", "cannot give time in 'days'"),
        ("time,vx\ns,rad\n0,1\n", "cannot give vx in 'rad'"),
        ("time,vx\n0,1\n0.1,(2)\n", "line 3: '.2.' in column vx"),
        ("time,vx\n0,1\n0.1,fast\n", "line 3: 'fast' in column vx"),
        ("time,vx\n12:00:01,1\n", "line 2: '12:00:01' in column time"),
        ("time,vx\n0,1\n0,1,1,5\n", "line 3: 4 cells under 2 names"),
        ('time,vx\n0.5,"1,234"\n', "decimals or thousands"),
        ("time;vx\n0,5;998\n0,6;1.234\n", "line 3: the '.' in '1.234' may mark decimals"),
        ("time,speed\n0,1\n0.1,1\n", "no measurements"),
        ("time,vx\n0,1\n", "too short"),
        ("time,vx\n0,1\n100,1\n200,1\n", "must be in seconds"),
        ("time,vx\n0,1\n1e-6,1\n2e-6,1\n", "must be in seconds"),
        ("time,vx\n" + "".join(f"{k // 10},{k}\n" for k in range(50)), "more digits"),
        ("time,vx\n" + "".join(f"{k},1\n" for k in range(90_000)), "longer than 24 hours"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_tables_are_refused_with_the_cause(tmp_path, text, reason):
    with pytest.raises(InputError, match=reason):
        read_log(saved(tmp_path, text))


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MOST_ROWS", 2)
    with pytest.raises(InputError, match="too large"):
        read_log(saved(tmp_path, CLEAN))


@pytest.mark.parametrize("order", ["newest first", "shuffled", "by sensor", "a row per sensor"])
def test_rows_in_another_order_give_the_same_steps(tmp_path, drive, align, assert_same, order):
    rows = drive.rows(3.0)
    apart = np.full((3, *rows.shape), np.nan)
    for part, columns in zip(apart, [np.s_[1:3], np.s_[3:15], np.s_[15:]], strict=True):
        part[:, 0], part[:, columns] = rows[:, 0], rows[:, columns]
    arranged = {
        "newest first": rows[::-1],
        "shuffled": np.random.default_rng(0).permutation(rows),
        "by sensor": apart.reshape(-1, 21),
        "a row per sensor": apart.transpose(1, 0, 2).reshape(-1, 21),
    }
    assert_same(read_log(saved(tmp_path, as_text(arranged[order]))).steps, align(rows)[0])


@pytest.mark.parametrize("name", ["log.csv", "log.csv.gz"])
def test_a_cut_off_table_gives_its_whole_rows(tmp_path, drive, align, assert_same, name):
    text = as_text(drive.rows()).encode()
    cut = text[: text.index(b"1004.0,") + 12] if name == "log.csv" else gzip.compress(text)[:30_000]
    (tmp_path / name).write_bytes(cut)
    log = read_log(tmp_path / name)
    assert 10 < len(log.steps) < 70
    assert_same(log.steps, align(drive.rows())[0][: len(log.steps)])
    assert "cut off" in log.notes[0]


@pytest.mark.parametrize(("name", "seconds"), [("gazebo", 600), ("warthog", 539), ("husky", 746)])
def test_real_tables_lose_no_rows_and_have_no_outages(shared, name, seconds):
    steps = read_log(shared / "data" / "logs" / f"{name}_test.csv.gz").steps
    np.testing.assert_allclose(steps.time, np.arange(len(steps)) / 10, atol=1e-6)
    assert len(steps) / 10 == pytest.approx(seconds, abs=1)
    assert steps.linked.mean() > 0.98
    assert np.diff(np.flatnonzero(steps.linked)).max() <= 4
