"""Numbers, dates and files, written in many ways and read back."""

import random
from datetime import datetime, timedelta

import pytest

from notebook_agent.repairs.dtypes import date_formats, numerals
from notebook_agent.repairs.reading import layout
from notebook_agent.repairs.reading.layout import encoding_of, layout_of
from notebook_agent.repairs.spelling import near


def test_money_is_read_back_however_it_is_written():
    rng = random.Random(1)
    for _ in range(300):
        group, point = rng.choice([",.", ".,", " ,", "\u00a0,", "'.", ["", ","]])
        unit = rng.choice(["{}", "${}", "{} €", "EUR {}"])
        negative = rng.choice(["-{}", "({})", "−{}"])
        numbers = [rng.randint(-(10**8), 10**8) / 100 for _ in range(4)]
        marks = str.maketrans({",": group, ".": point})
        texts = [unit.format(f"{abs(n):,.2f}".translate(marks)) for n in numbers]
        texts = [negative.format(t) if n < 0 else t for t, n in zip(texts, numbers, strict=True)]
        reading = numerals.read(texts)
        assert not reading.unreadable, texts
        assert [reading.number(text) for text in texts] == numbers, texts


@pytest.mark.parametrize(
    ("values", "name", "numbers"),
    [
        (["500 g"], "weight_kg", [0.5]),
        (["5 thousand"], "", [5]),
        (["1,500", "2,250"], "", [1500, 2250]),
    ],
)
def test_a_reading_that_may_be_out_by_a_thousand_is_doubted(values, name, numbers):
    reading = numerals.read(values, name)
    assert [reading.number(text) for text in values] == numbers
    assert reading.doubts


def test_currencies_before_and_after_the_number_are_not_mixed():
    assert numerals.read(["$5", "5 €"]).unreadable
    assert not numerals.read(["€5", "5 €"]).unreadable


@pytest.mark.parametrize(
    ("prose", "zeros"),
    [
        ('A "-" in the table means 0.', ["-"]),
        ("Dashes count as zero.", ["-"]),
        ("A dash does not mean zero.", []),
        ("A dash means 0.5 or less.", []),
        ("Tolerance - the default is 0.", []),
    ],
)
def test_a_marker_is_zero_only_where_the_text_says_so(prose, zeros):
    assert numerals.read(["2", "-"], prose=prose).zeros == zeros


def test_dates_are_read_back_or_both_readings_are_kept():
    rng = random.Random(2)
    days = ["%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%Y%m%d"]
    for _ in range(200):
        form = rng.choice(days) + rng.choice(["", " %H:%M", " %I:%M:%S %p"])
        moments = [datetime(2020, 1, 1) + timedelta(hours=rng.randrange(40_000)) for _ in range(3)]
        texts = [moment.strftime(form) for moment in moments]
        dates = date_formats.read(texts)
        readings = [[date_formats.parse(t, f) for t in texts] for f in (dates.formats, dates.other)]
        assert [datetime.strptime(text, form) for text in texts] in readings, texts


def test_a_table_is_found_however_it_was_saved():
    rng = random.Random(3)
    for _ in range(200):
        separator, end = rng.choice(",;\t|"), rng.choice(["\n", "\r\n"])
        point = "," if separator != "," and rng.random() < 0.5 else "."
        rows = [["name", "größe", "n"]] + [[f"a {n}", f"{n}{point}5", str(n)] for n in range(6)]
        title = rng.choice([[], ["Report"], ["Report, May", ""], [f"Report{separator * 2}"]])
        text = end.join([*title, *map(separator.join, rows)]) + end * rng.randint(0, 2)
        data = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        found = layout_of(data.decode(encoding_of(data, set())[0]))
        assert (found.skipped, found.rows, found.marks()[0]) == (len(title), rows, point), text


def test_a_long_file_is_looked_at_a_few_times_and_not_once_for_each_row(monkeypatch):
    looked, is_number = [], layout.is_number
    monkeypatch.setattr(layout, "is_number", lambda cell: looked.append(cell) or is_number(cell))
    found = layout.layout_of("a;b\n" + "1,5;2\n" * 300)
    assert found.marks() == (",", "", True)
    assert len(looked) < 5 * 600


@pytest.mark.parametrize(
    ("typed", "there"),
    [
        ("county", "country"),
        ("1-2", "12"),
        ("weight", "height"),
        ("temp_min", "temp_max"),
        ("q1", "q2"),
        ("mass_g", "mass_kg"),
        ("male", "female"),
        ("PM25", "PM2.5"),
    ],
)
def test_another_word_is_never_taken_for_a_sure_typo(typed, there):
    assert not near(typed, [there]).sure


@pytest.mark.parametrize(
    ("typed", "there"),
    [("STRASSE", "Straße"), ("ｐｒｉｃｅ", "price"), ("annee", "Année"), ("revenu", "revenue")],
)
def test_the_same_word_written_otherwise_is_sure(typed, there):
    assert near(typed, [there, "other"]) == ([there], True)
