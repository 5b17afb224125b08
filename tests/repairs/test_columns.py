"""Labels that are not there."""

import pytest

TABLE = (
    'df = pd.DataFrame({"shop": ["a", "a", "b"], "Unit Price": [1, 2, 4], "size": [1, 1, '
    "2]})\n---\n"
)
PAIR = (
    'a = pd.DataFrame({"id": [1, 2], "n": [5, 6]})\nb = pd.DataFrame({"%s": [2, 1], "%s": '
    "[%s]})\n---\n"
)
READ = "df = pd.read_csv('a.csv')\n---\n"

EXAMPLES = {
    "another spelling": (
        TABLE + "df['unit_price'] = df['unit_price'] * 2\nresult = df.iloc[:, 1]",
        [2, 4, 8],
    ),
    "a typo in a list made earlier": (
        TABLE + "cols = ['shop', 'szie']\n---\nresult = df[cols].shape",
        (3, 2),
    ),
    "an invisible character": (READ + "result = df['cost']", [2], {"a.csv": "k,co\u200bst\n1,2\n"}),
    "spaces around the header": (READ + "result = df['cost']", [2], {"a.csv": "k ,cost \n1,2\n"}),
    "spaces after the commas": (
        READ + "result = (df['city'] == 'Oslo').sum()",
        1,
        {"a.csv": "k, city\n1, Oslo\n2, Rome\n"},
    ),
    "another year is no typo": (
        "df = pd.DataFrame({'sales_2023': [1]})\nresult = df['sales_2024']",
        ...,
    ),
    "equal columns from a merge": (
        PAIR % ("id", "n", "6, 5") + "m = a.merge(b, on='id')\nresult = m['n']",
        [5, 6],
    ),
    "unequal columns from a merge": (
        PAIR % ("id", "n", "7, 8") + "m = a.merge(b, on='id')\nresult = m['n']",
        ...,
    ),
    "a key under two names": (
        PAIR % ("ref", "m", "7, 8") + "result = a.merge(b, on='id')['m']",
        [8, 7],
    ),
    "join for merge": (PAIR % ("id", "m", "7, 8") + "result = a.join(b, on='id')['m']", [8, 7]),
    "moved to the index": (
        TABLE + "t = df.groupby('shop').sum()\n---\nresult = t[t['size'] > 1]['shop'].str.upper()",
        ["A", "B"],
    ),
    "a grouped column": (
        TABLE
        + (
            "t = df.groupby('shop')['Unit Price'].sum()\n---\nresult = t['shop'].tolist() + "
            "t['Unit Price'].tolist()"
        ),
        ["a", "b", 3, 4],
    ),
    "two levels": (
        TABLE + "t = df.groupby('shop').agg({'size': ['min', 'sum']})\nresult = t['sum']",
        [2, 2],
    ),
    "drop without columns": (TABLE + "result = list(df.drop('size'))", ["shop", "Unit Price"]),
    "apply without axis": (TABLE + "result = df.apply(lambda r: r['size'] * 2)", [2, 2, 4]),
    "an array's indexing": (TABLE + "result = df[:, 1]", [1, 2, 4]),
    "left out earlier": (TABLE + "part = df[['shop']]\n---\nresult = part['size']", [1, 1, 2]),
    "named like an attribute": (TABLE + "result = df.size.tolist()", [1, 1, 2]),
    "a loop over a table": (TABLE + "result = [row['shop'] for row in df]", ["a", "a", "b"]),
    "a variable in a query": (TABLE + "least = 1\nresult = len(df.query('size > least'))", 1),
    "spaces in a query": (TABLE + "result = len(df.query('Unit Price > 1'))", 2),
    "nested records": (
        "df = pd.DataFrame([{'user': {'name': 'x'}}])\n---\nresult = df['user.name']",
        ["x"],
    ),
    "keys in another case": (
        "rates = {'EUR': 2}\nresult = [rates[c] for c in ['EUR', 'eur']]",
        [2, 2],
    ),
    "a key that the table lacks": (
        "rates = {'EUR': 2}\nresult = [rates[c] for c in ['EUR', 'CHF']]",
        ...,
    ),
    "never named": (TABLE + "t = df.groupby('shop').size().reset_index()\nresult = t['n']", [2, 1]),
    "values in another case too": (TABLE + "result = len(df[df['Shop'] == 'A'])", 2),
}


@pytest.mark.parametrize("name", EXAMPLES)
async def test_is_mended_or_asked_about(check, name):
    await check(*EXAMPLES[name])
