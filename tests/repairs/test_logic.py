"""Valid code that cannot work on these values, and what only the user can settle."""

import pytest

TABLE = 'df = pd.DataFrame({"k": ["a", "B", "c"], "v": [1, 5, 9]}, index=[7, 8, 20])\n---\n'
BANDS = (
    "def fee(h):\n    if h < 2:\n        return 1\n    elif h > 2:\n        return "
    "5\n---\nresult = fee(2) + 0"
)

EXAMPLES = {
    "brackets around comparisons": (TABLE + "result = df[df['v'] > 1 & df['v'] < 9]['k']", ["B"]),
    "a chained comparison": (TABLE + "result = df[1 < df['v'] < 9]['k']", ["B"]),
    "in": (TABLE + "result = df[df['k'] not in ['a', 'c']]['v']", [5]),
    "a function for one value": (
        TABLE
        + (
            "def band(v):\n    if v > 4 and v < 6:\n        return 'mid'\n    return "
            "'end'\n---\nresult = band(df['v'])"
        ),
        ["end", "mid", "end"],
    ),
    "if on a column": (
        TABLE + "if df['v'] > 4:\n    df['w'] = 1\nelse:\n    df['w'] = 0\nresult = df['w']",
        [0, 1, 1],
    ),
    "any or all": (TABLE + "if df['v'] > 4:\n    result = 1", ...),
    "an empty table": (TABLE + "result = 0\nif df:\n    result = 1", 1),
    "a filter in another case": (TABLE + "result = df[df['k'] == 'b']['v'].iloc[0]", 5),
    "a filter that matches nothing": (TABLE + "result = df[df['k'] == 'z']['v'].iloc[0]", ...),
    "the last row": (TABLE + "result = df['v'][-1]", 9),
    "a label given to iloc": (TABLE + "result = df.iloc[df['v'].idxmax()]['k']", "c"),
    "the next item": ("a = [1, 3, 6]\nresult = [a[i + 1] - a[i] for i in range(len(a))]", [2, 3]),
    "removing while counting": (
        "result = [1, 1, 2]\nfor i in range(len(result)):\n    if result[i] == 1:\n        "
        "result.pop(i)",
        [2],
    ),
    "a first count": ("result = {}\nfor c in 'aab':\n    result[c] += 1", {"a": 2, "b": 1}),
    "a loop over a number": ("result = []\nfor i in len('ab'):\n    result.append(i)", [0, 1]),
    "an item as its index": ("a = ['x']\nfor i in a:\n    result = a[i]", "x"),
    "a stray comma": ("rate = 2,\n---\nresult = rate / 2", 1),
    "a match further in": ("import re\nresult = re.match(r'\\d+', 'no 12').group()", "12"),
    "a boundary that the text settles": (
        "md:Up to and including 2 hours costs 1. Over 2 costs 5.\n---\n" + BANDS,
        1,
    ),
    "a boundary that nothing settles": (BANDS, ...),
    "an assertion": ("totl = 2\nassert totl == 3", ...),
    "a deliberate raise": ("def f(x):\n    raise KeyError('shpo')\n---\nf({'shop': 1})", ...),
    "an environment variable": ("import os\nresult = os.environ['PATHH']", ...),
    "a division by zero": ("result = 1 / 0", ...),
    "sorting records": ("result = sorted([{'k': 'a', 't': 2}, {'k': 'b', 't': 1}])[0]['k']", "b"),
    "a lookup row listed twice": (
        "p = pd.DataFrame({'k': ['a', 'a'], 'v': 2})\nresult = "
        "pd.Series(['a']).map(p.set_index('k')['v'])",
        [2],
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
async def test_is_mended_or_asked_about(check, name):
    await check(*EXAMPLES[name])
