"""Cells that Python cannot read, and Python 2."""

import pytest

EXAMPLES = {
    "prompts": ("In [1]: a = [1, 2]\nIn [2]: a\nOut[2]:\n[1, 2]\nIn [3]: result = len(a)", 2),
    "fences": ("```python\nresult = 1\n```", 1),
    "pasted characters": ("result =\u00a03 × 2 − 1\u200b", 5),
    "a magic below a comment": ("x = 2\n%%time\nresult = x", 2),
    "a Windows path": (r'result = "C:\Users\me"', "C:/Users/me"),
    "a colon and an equals sign": (
        "x = 2\nif x = 2\n    result = 1\nelse if x == 3:\n    result = 2",
        1,
    ),
    "an unexpected indent": ("a = 1\n  b = 2\nresult = a + b", 3),
    "a block that is not indented": ("t = 0\nfor n in (1, 2):\nd = n * 2\nt += d\n\nresult = t", 6),
    "tabs": ("result = 0\nfor n in (1, 2):\n    result += n\n\tresult += 1", 5),
    "a trailing operator": ("result = 1 +\n    2 +\n    3", 6),
    "a bracket at the end": ("x = round(sum([1.24, 1]), 1\nresult = x", 2.2),
    "a bracket in the middle": ("a = [1, 2, 6]\nresult = round(sum(a / len(a), 1)", 3),
    "a bracket that groups": ("a, b = 2, 4\nresult = (a + b / 2", 3),
    "an extra bracket": ("result = max(1, 2))", 2),
    "the wrong bracket": ("d = {'a': 1}\nresult = d['a')", 1),
    "an apostrophe": ("result = 'O'Brien'", "O'Brien"),
    "an open string": ("d = {'a': 1}\nresult = d['a]", 1),
    "quotes in an f-string": ('d = {"a": 1}\nresult = f"{d["a"]}" + “”', "1"),
    "a comma": ("d = {\n    'a': 1\n    'b': 2,\n}\nresult = d['b']", 2),
    "a keyword as a column": ("df = pd.DataFrame({'class': [1]})\nresult = df.class.sum()", 1),
    "a keyword as a variable": ("lambda = 2\nresult = (lambda x: x)(3) * lambda", 6),
    "else in a comprehension": ("result = [x for x in (1, -1) if x > 0 else 0]", [1, 0]),
    "Python 2": (
        "d = {'a': 7}\ntry:\n    for k, v in d.iteritems():\n        result = [v / 2, v / "
        "2.0]\n        print k,\n"
        "except KeyError, e:\n    print 'no', e",
        [3, 3.5],
    ),
    "xrange": ("result = sum(xrange(4))", 6),
    "a lazy map": ("squares = map(abs, [-1, 2])\n---\nresult = squares[0] + len(squares)", 3),
    "keys by position": ("result = {'a': 1}.keys()[0]", "a"),
    "sorting with cmp": ("result = sorted([1, 2], cmp=lambda a, b: b - a)", [2, 1]),
    "sorting mixed values": ("result = sorted(['a', 2, None])", [None, 2, "a"]),
    "a name with a space": ("total sales = 3\nresult = total sales", 3),
    "a return outside": ("def f(x):\n    y = x + 1\nreturn y\n\nresult = f(1)", 2),
    "a bracket that avoids NaN": ("a = np.array([1.0])\nresult = np.sqrt(np.mean((a - 3 ** 2))", 2),
    "a group that closes early": ("f = 50\nresult = (f - 32 * 5 / 9", 10),
    "a bracket that was never opened": ("result = 2 + 4) / 2", 3),
}


@pytest.mark.parametrize("name", EXAMPLES)
async def test_is_mended_or_asked_about(check, name):
    await check(*EXAMPLES[name])
