"""Names, attributes, imports and calls."""

import pytest

TABLE = 'df = pd.DataFrame({"city": ["Oslo", "Rome"], "count": [3, 5]})\n---\n'
FIT = "from sklearn.linear_model import LinearRegression\n"

EXAMPLES = {
    "a misspelt variable": ("distance = 4\n---\nresult = distnace * 2", 8),
    "a misspelt variable in Cyrillic": ("выручка = 4\n---\nresult = Выручка", 4),
    "true": ("result = [true, null]", [True, None]),
    "a class that was not imported": ("result = Counter('aab')['a']", 2),
    "a module that was not imported": ("result = math.floor(2.5)", 2),
    "a function without its module": ("result = sqrt(np.array([4, 9]))", [2, 3]),
    "a function of scikit-learn": ("result = mean_absolute_error([1], [3])", 2),
    "the class for the module": (
        "from datetime import datetime\n---\n"
        "result = (datetime.datetime(2024, 1, 1) + datetime.timedelta(days=2)).day",
        3,
    ),
    "a misspelt import": ("from collections import Countr\nresult = Countr('a')['a']", 1),
    "a column without quotes": (TABLE + "result = df[city]", ["Oslo", "Rome"]),
    "a local variable": ("def f():\n    total = 7\nf()\n---\nresult = total", 7),
    "a global that is added to": (
        "n = 1\ndef f():\n    global_ = 2\n    n += global_\n---\nf()\nresult = n",
        3,
    ),
    "a parameter under its old name": (
        "lengths = [2, 5]\ndef cost(metres):\n    return length * 3\n---\nresult = cost(2)",
        6,
    ),
    "a value that nobody gave": ("result = 100 * vat_rate", ...),
    "a missing str": (TABLE + "result = df['city'].lower()", ["oslo", "rome"]),
    "a missing dt": ("s = pd.Series(pd.to_datetime(['2024-03-01']))\nresult = s.month", [3]),
    "the mean of a list": ("result = [1, 2, 6].mean()", 3),
    "a key as an attribute": ("d = {'size': 2}\nresult = d.size", 2),
    "a misspelt method": (TABLE + "result = df['count'].sort_value().iloc[0]", 3),
    "shape with brackets": (TABLE + "result = df.shape()", (2, 2)),
    "round brackets for square": (TABLE + "result = df('count')", [3, 5]),
    "a method that is not called": (TABLE + "top = df['count'].max\n---\nresult = top + 1", 6),
    "a class that is not made": (
        FIT + "m = LinearRegression\n---\nm.fit([[0], [1]], [0, 2])\nresult = m.coef_.round()",
        [2],
    ),
    "a method without self": (
        "class A:\n    def f(x):\n        return x\n---\nresult = A().f(2)",
        2,
    ),
    "arguments that need a list": (TABLE + "result = len(pd.concat(df, df))", 4),
    "a shape that needs a tuple": ("result = np.zeros(1, 2)", [[0, 0]]),
    "a misspelt keyword": (
        TABLE + "result = df.sort_values('count', acending=False)['count']",
        [5, 3],
    ),
    "pyplot's name on an Axes": (
        "import matplotlib.pyplot as plt\nax = plt.subplots()\nax.xlabel('x')\nresult = "
        "ax.get_xlabel()\nplt.close()",
        "x",
    ),
    "a grid of axes": (
        "import matplotlib.pyplot as plt\n_, axes = plt.subplots(2, "
        "2)\naxes[3].set_title('d')\nplt.close()\n"
        "result = _.axes[3].get_title()",
        "d",
    ),
    "a parameter under another name": (
        "def f(xs):\n    return sum(values)\n---\nresult = f([1])",
        1,
    ),
    "a column sorted by its name": (TABLE + "result = df['count'].sort_values(by='count')", [3, 5]),
    "an argument that nobody gave": ("def f(a, b):\n    return a * b\n---\nresult = f(2)", ...),
}


@pytest.mark.parametrize("name", EXAMPLES)
async def test_is_mended_or_asked_about(check, name):
    await check(*EXAMPLES[name])
