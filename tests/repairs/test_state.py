"""Cells out of order, overwritten names and lost results."""

import pytest

TABLE = 'df = pd.DataFrame({"k": ["a", "b"], "v": [300, 500]})\n---\n'

EXAMPLES = {
    "an earlier failure": ("total = sum([1, 2]) + lne([1])\n---\nresult = total", 4, None, [1, 2]),
    "a skipped cell": (
        TABLE + "df['w'] = df['v'] * 2\n---\nresult = df['w']",
        [600, 1000],
        None,
        [1, 3],
    ),
    "a cell run twice": (
        TABLE + "df['v'] /= 100\ndf = df.set_index('k')\nresult = df['v']",
        [3, 5],
        None,
        [1, 2, 2],
    ),
    "a cell below run first": (
        TABLE + "result = df['v']\n---\ndf = df.drop(columns='v')",
        [300, 500],
        None,
        [1, 3, 2],
    ),
    "a name made further down": ("result = rate * 2\nrate = 4", 8),
    "a variable lost to timeit": ("%timeit -n 1 -r 1 x = 5\n---\nresult = x", 5),
    "a variable deleted too soon": ("a = 1\nb = 2\ndel a\n---\nresult = a", 1),
    "an overwritten builtin": ("sum = 0\nsum += 4\n---\nresult = sum([1, 2]) + sum", 7),
    "an overwritten function": (
        "def area(r):\n    return r * r\n---\narea = area(2)\n---\nresult = area(3) + area",
        13,
    ),
    "an overwritten module": (
        "import math\n---\nmath = 71\n---\nresult = math.floor(math / 2)",
        35,
    ),
    "an alias": (
        TABLE + "part = df\npart.drop(columns='v', inplace=True)\n---\nresult = df['v']",
        [300, 500],
    ),
    "a table replaced by its summary": (
        TABLE + "df = df.groupby('k').size()\n---\nresult = df['v'].sum()",
        800,
    ),
    "None from sort": ("a = [3, 1]\nb = a.sort()\n---\nresult = b[0]", 1),
    "None from append": ("a = []\nfor n in (1, 2):\n    a = a.append(n)\nresult = a", [1, 2]),
    "a function that prints": ("def f(x):\n    y = x * 2\n    print(y)\n---\nresult = f(2) + 1", 5),
    "a result that is not kept": (
        TABLE + "df.rename(columns={'v': 'w'})\n---\nresult = df['w']",
        [300, 500],
    ),
    "an iterator used up": (
        "pairs = zip([1, 2], [3, 4])\nn = len(list(pairs))\n---\nresult = max(pairs)",
        (2, 4),
    ),
    "a reader after its file closed": (
        "import csv\nwith open('a.csv') as f:\n    rows = csv.reader(f)\n    "
        "next(rows)\n---\nresult = [r[0] for r in rows]",
        ["1"],
        {"a.csv": "x,y\n1,2\n"},
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
async def test_is_mended_or_asked_about(check, name):
    await check(*EXAMPLES[name])
