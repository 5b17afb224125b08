"""Sizes that do not fit together."""

import pytest

FIT = "from sklearn.linear_model import LinearRegression as L\n"
TABLE = 'df = pd.DataFrame({"k": ["a", "a", "b"], "v": [1, 3, 5]})\n---\n'

EXAMPLES = {
    "one sample": (
        FIT
        + (
            "m = L().fit([[0, 0], [1, 0], [0, 1]], [0, 1, 2])\n---\nresult = m.predict([1, "
            "1]).round()"
        ),
        [3],
    ),
    "one column": (FIT + TABLE + "result = L().fit(df['v'], df['v']).coef_.round()", [1]),
    "a split unpacked in the wrong order": (
        FIT
        + "from sklearn.model_selection import train_test_split\nX = np.arange(8).reshape(-1, 1)\n"
        "X_train, y_train, X_test, y_test = train_test_split(X, 2 * X[:, 0], random_state=0)\n---\n"
        "result = L().fit(X_train, y_train).coef_.round()",
        [2],
    ),
    "new data that is not transformed": (
        FIT + "from sklearn.preprocessing import PolynomialFeatures\npoly = PolynomialFeatures(2)\n"
        "m = L().fit(poly.fit_transform([[0], [1], [2]]), [0, 1, 4])\n---\nresult = "
        "m.predict([[3]]).round()",
        [9],
    ),
    "dummies of new data": (
        FIT + "m = L().fit(pd.get_dummies(pd.DataFrame({'k': list('abc')}), drop_first=True), "
        "[1, 2, 3])\n---\n"
        "new = pd.get_dummies(pd.DataFrame({'k': list('bc')}), drop_first=True)\nresult = "
        "m.predict(new).round()",
        [2, 3],
    ),
    "a weight for each row": (
        "a = np.ones((3, 2))\nw = np.array([1, 2, 3])\nresult = (a * w).sum()",
        12,
    ),
    "a transpose": ("a = np.ones((3, 2))\nresult = a @ np.ones(3)", [3, 3]),
    "a flat column": ("result = np.hstack([np.ones((2, 1)), np.array([5, 6])])", [[1, 5], [1, 6]]),
    "differences against their values": (
        "p = np.array([10, 20, 30])\nresult = np.diff(p) / p",
        [1, 0.5],
    ),
    "scalars": ("result = pd.DataFrame({'a': 1, 'b': 2})['b']", [2]),
    "lists of different lengths": ("result = pd.DataFrame({'a': [1, 2], 'b': [1]})", ...),
    "a group's mean for each row": (
        TABLE + "df['m'] = df.groupby('k')['v'].mean().values\nresult = df['m']",
        [2, 2, 5],
    ),
    "too many parts": (
        "df = pd.DataFrame({'s': ['a b', 'c d e']})\ndf[['x', 'y']] = df['s'].str.split(' "
        "', expand=True)\nresult = df['y']",
        ["b", "d e"],
    ),
    "pairs of a dictionary": (
        "d = {'one': 1}\nresult = []\nfor k, v in d:\n    result.append(v)",
        [1],
    ),
    "repeated row numbers": (
        TABLE
        + (
            "both = pd.concat([df, df])\n---\nboth['w'] = both['v'].sort_values()\nresult = "
            "both['w'].sum()"
        ),
        18,
    ),
    "one side filtered": (
        FIT
        + TABLE
        + "X = df[df['v'] > 1][['v']]\ny = df['v'] * 2\nresult = L().fit(X, y).coef_.round()",
        [2],
    ),
    "a blank line": (
        "result = []\nfor line in 'a,1\\n\\nb,2'.splitlines():\n    k, v = "
        "line.split(',')\n    result.append(k)",
        ["a", "b"],
    ),
    "a bin with no edge": (
        "result = pd.cut(pd.Series([9, 70]), [0, 17], labels=['a', 'b'])",
        ["a", "b"],
    ),
    "a nested row among flat arrays": (
        "result = np.column_stack([np.array([1, 2]), np.array([[3, 4]])])",
        [[1, 3], [2, 4]],
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
async def test_is_mended_or_asked_about(check, name):
    await check(*EXAMPLES[name])
