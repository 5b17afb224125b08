"""Values of the wrong type."""

import pytest


def column(*values):
    return f"df = pd.DataFrame({{'v': {list(values)}, 'n': 2}})\n---\n"


EXAMPLES = {
    "decimal commas": (
        column("1.234,5", "7,25") + "result = df['v'].astype(float)",
        [1234.5, 7.25],
    ),
    "multipliers": (
        column("1.5K", "2M", "30") + "result = pd.to_numeric(df['v'])",
        [1500, 2e6, 30],
    ),
    "mixed units": (column("2 kg", "500 g") + "result = df['v'].astype(float)", [2, 0.5]),
    "two currencies": (column("$2", "€3") + "result = df['v'].astype(float)", ...),
    "a bound is not a number": (column("2", "3", "<0.5") + "result = df['v'].astype(float)", ...),
    "a placeholder": (column("2", "?", "4") + "result = df['v'].mean()", 3),
    "text that was multiplied": (
        column("$3", "$4") + "df['t'] = df['v'] * df['n']\n---\nresult = df['t'].mean()",
        7,
    ),
    "text in a comparison": (column("9", "1,000") + "result = (df['v'] > 10).sum()", 1),
    "text in a whole table": (column("10%", "30%") + "result = df.mean()", [20, 2]),
    "words in a whole table": (column("a", "b") + "result = df.mean()", [2]),
    "strings in a loop": ("result = [float(p) for p in ['3', '$1,200.50']]", [3, 1200.5]),
    "a setting as text": ("limit = '5'\n---\nresult = 7 > limit", True),
    "a list of text": ("parts = '1 2 10'.split()\n---\nresult = sum(parts), max(parts)", (13, 10)),
    "dates as text": (column("03/04/2024", "25/04/2024") + "result = df['v'].dt.month", [4, 4]),
    "dates that read either way": (
        column("03/04/2024", "05/06/2024") + "result = df['v'].dt.month",
        ...,
    ),
    "dates in two formats": (
        column("2024-04-03", "05/04/2024", "25/04/2024")
        + "result = pd.to_datetime(df['v']).dt.day",
        [3, 5, 25],
    ),
    "a wrong format": (
        "from datetime import datetime\nresult = datetime.strptime('03.04.2024', '%d/%m/%Y').month",
        4,
    ),
    "resampling by a column of text": (
        column("2024-01-03", "2024-02-05") + "result = df.resample('MS')['n'].sum()",
        [2, 2],
    ),
    "seconds since 1970": (column(1700000000) + "result = df['v'].dt.year", [2023]),
    "a date against times": (
        "import datetime\ns = pd.Series(pd.to_datetime(['2024-01-03 10:00']))\nresult = s "
        "<= datetime.date(2024, 1, 3)",
        [True],
    ),
    "a time zone on one side": (
        "s = pd.Series(pd.to_datetime(['2024-01-03'], utc=True))\nresult = s > "
        "pd.Timestamp('2024-01-01')",
        [True],
    ),
    "gaps in integers": (column(1.0, None, 3.0) + "result = df['v'].astype(int).mean()", 2),
    "a gap in a function": (
        column("a", None) + "result = df['v'].apply(lambda s: s.upper()).dropna()",
        ["A"],
    ),
    "gaps in a model": (
        column(1.0, None, 3.0, 4.0) + "from sklearn.linear_model import LinearRegression as L\n"
        "result = L().fit(df[['v']], df['n']).intercept_.round()",
        2,
    ),
    "keys of two types": (
        column("1", "2")
        + (
            "other = pd.DataFrame({'v': [2, 1], 'w': [8, 7]})\n---\nresult = df.merge(other, "
            "on='v')['w']"
        ),
        [7, 8],
    ),
    "a code read as a number": (
        "df = pd.read_csv('a.csv')\n---\nresult = df['zip'].str[:2]",
        ["02", "10"],
        {"a.csv": "zip\n02134\n10027\n"},
    ),
    "a number joined to text": ("n = 3\nresult = 'n = ' + n + '!'", "n = 3!"),
    "a float as a position": ("a = [1, 2, 3, 4]\nmid = len(a) / 2\nresult = a[mid]", 3),
    "arithmetic on a list": ("a = [2, 4]\nresult = a * 0.5", [1, 2]),
    "math on a column": ("import math\nresult = math.sqrt(pd.Series([4, 9]))", [2, 3]),
    "a caret": ("result = 1.5 ^ 2", 2.25),
    "integers divided in place": ("a = np.array([1, 3])\na /= 2\nresult = a", [0.5, 1.5]),
    "NumPy in JSON": ("import json\nresult = json.dumps([np.int64(2)])", "[2]"),
    "yes and no": (column("Yes", "no") + "result = df['v'].mean()", 0.5),
    "durations": (column("3:30", "4:40") + "result = df['v'].mean()", 245),
    "a repeated header": (column("5", "v", "7") + "result = df['v'].astype(int)", [5, 7]),
    "text in a generator": ("rows = [['a', '1'], ['b', '2']]\nresult = sum(r[1] for r in rows)", 3),
    "an integer's format": ("result = f'{2.0:d}'", "2"),
    "yes and no as a mask": (column("yes", "no") + "result = len(df[~df['v']])", 1),
    "a gap in a loop": (column("ab", None) + "result = sum('a' in t for t in df['v'])", 1),
}


@pytest.mark.parametrize("name", EXAMPLES)
async def test_is_mended_or_asked_about(check, name):
    await check(*EXAMPLES[name])
