"""Files that are not where, or not what, the code expects."""

import pytest

TOTAL = "df = pd.read_csv('a.csv')\n---\nresult = df['cost'].sum()"
PLAIN = "item,cost\npen,2\nink,3\ncap,4\n"


def saved(text):
    return TOTAL, 9, {"a.csv": text}


EXAMPLES = {
    "tabs": saved(PLAIN.replace(",", "\t")),
    "title rows": saved("Stock report\nMay 2024\n\n" + PLAIN),
    "a padded title and a total": saved(
        "Report,,\r\n,,\r\nitem,k,cost\r\npen,a,2\r\nink,b,3\r\ncap,c,4\r\nTotal,,9\r\n"
    ),
    "a separator line": saved("sep=;\nitem;cost\npen;2,5\nink;2,5\ncap;4\n"),
    "comments": saved("# made by, a logger\n" + PLAIN),
    "UTF-16": saved(PLAIN.replace(",", "\t").encode("utf-16")),
    "JSON by another name": saved('{"cost": 4}\n{"cost": 5}\n'),
    "a row of units": (
        "df = pd.read_csv('a.csv')\n---\nresult = df['h'].mean()",
        3,
        {"a.csv": "h,w\nm,kg\n2,1\n3,1\n4,1\n"},
    ),
    "Windows' encoding": (
        "result = pd.read_csv('a.csv')['k'][0]",
        "café €",
        {"a.csv": "k,v\ncafé €,1\n".encode("cp1252")},
    ),
    "a workbook that is text": (
        "result = pd.read_excel('a.xlsx')['cost'].sum()",
        9,
        {"a.xlsx": PLAIN},
    ),
    "another case": (TOTAL, 9, {"A.CSV": PLAIN}),
    "a folder in a variable": (
        "D = 'raw/'\n---\nresult = len(pd.read_csv(D + 'a.csv'))",
        3,
        {"data/raw/a.csv": PLAIN},
    ),
    "a backslash": (r"result = len(pd.read_csv('data\a.csv'))", 3, {"data/a.csv": PLAIN}),
    "only a backup": (TOTAL, ..., {"old/a.csv": PLAIN}),
    "another month": ("result = pd.read_csv('sales_05.csv')", ..., {"sales_04.csv": PLAIN}),
    "a pattern that matches nothing": (
        "import glob\nresult = len(pd.concat([pd.read_csv(p) for p in glob.glob('*.csv')]))",
        3,
        {"data/a.csv": PLAIN},
    ),
    "a folder to write into": (
        "pd.Series([1]).to_csv('out/a.csv')\nresult = len(pd.read_csv('out/a.csv'))",
        1,
    ),
    "loadtxt": ("result = np.loadtxt('a.csv').sum()", 10, {"a.csv": "x,y\n1,2\n3,4\n"}),
    "a header in a loop": (
        "result = 0\nwith open('a.csv') as f:\n    for line in f:\n        result += "
        "int(line.split(',')[1])",
        9,
        {"a.csv": PLAIN},
    ),
    "a path given to loads": ("import json\nresult = json.loads('a.json')", [1], {"a.json": "[1]"}),
    "semicolons for the csv module": (
        "import csv\nrows = list(csv.DictReader(open('a.csv')))\n---\nresult = rows[0]['k']",
        "a",
        {"a.csv": "k;v\na;1\n"},
    ),
    "a misspelt option": (
        "result = pd.read_csv('a.csv', usecols=['Cost'])['Cost'].sum()",
        9,
        {"a.csv": PLAIN},
    ),
    "records under a key": (
        "result = pd.read_json('a.json')['n']",
        [1],
        {"a.json": '{"meta": {"a": 1}, "rows": [{"n": 1}]}'},
    ),
    "a note below the total": (
        "df = pd.read_csv('a.csv')\n---\nresult = df['cost'].mean()",
        3,
        {"a.csv": PLAIN + "Total,9\nChecked by,Sam\n"},
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
async def test_is_mended_or_asked_about(check, name):
    await check(*EXAMPLES[name])
