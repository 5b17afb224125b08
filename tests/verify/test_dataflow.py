import pytest

from notebook_agent.analysis.dataflow import flow, flows, upstream
from notebook_agent.analysis.effects import chance_in, effects_of
from tests.conftest import make_cells


@pytest.mark.parametrize(
    ("source", "reads", "writes", "mutates"),
    [
        ("a = b\nc = a", "b", "a c", ""),
        ("a = a + 1", "a", "a", ""),
        ("df['x'] *= 2", "df", "", "df"),
        ("df.dropna(inplace=True)", "df", "", "df"),
        ("new = df.append(row)", "df row", "new", ""),
        ("rows.append(row)", "rows row", "", "rows"),
        ("import os\nos.remove(path)", "path", "os", ""),
        ("total = [x for x in xs if x > y]", "xs y", "total", ""),
        ("for row in rows:\n    row['n'] = 1", "rows", "row", "row rows"),
        ("if a:\n    b = 1\nc = b", "a b", "b c", ""),
        ("def f(x):\n    return x + y", "", "f", ""),
        ("%%time\n!ls\nmodel.fit(X)", "model X", "", "model"),
        ("%%sql out <<\nselect a from t where b > {{least}}", "least", "out", ""),
        ("total <- price * n", "price n", "total", ""),
    ],
)
def test_a_cell_reads_writes_and_mutates(source, reads, writes, mutates):
    found = flow(source)
    expected = tuple(set(names.split()) for names in (reads, writes, mutates))
    assert (found.reads, found.writes, found.mutates) == expected


def test_a_call_carries_what_the_function_does():
    cells = make_cells(["def f(d):\n    d['x'] = rate\n    log.append(1)", "f(sales)"])
    call = flows(cells)["c2"]
    assert (call.reads, call.mutates) == ({"f", "sales", "rate", "log"}, {"sales", "log"})


@pytest.mark.parametrize(
    ("made", "mutates"),
    [("a = [2, 1]", {"a"}), ("a = text.split()", {"a"}), ("a = []\na = DataFrame(a)", set())],
)
def test_a_call_whose_result_is_kept_changes_a_list_and_not_a_table(made, mutates):
    assert flows(make_cells([made, "b = a.sort()"]))["c2"].mutates == mutates


def test_dependencies_pass_over_unrelated_and_overwritten_cells():
    cells = make_cells(["a = 0", "a = [1]", "md:a", "b = 2", "a.append(3)", "c = a", "a = 5", "a"])
    assert [cell.number for cell in upstream(cells, "c6")] == [2, 5]


@pytest.mark.parametrize(
    ("source", "kinds"),
    [
        ("df.to_csv('out.csv')", "write"),
        ("open('a.txt').read(); x != 3; text = df.to_csv()", ""),
        ("from shutil import rmtree as wipe\nwipe('data')", "delete"),
        ("!rm -rf data", "delete"),
        ("%pip install polars", "install"),
        ("import subprocess\nsubprocess.run(['pip', 'install', 'x'])", "install"),
        ("files = !ls", "shell"),
        ("pd.read_csv('https://example.org/a.csv')", "network"),
        ("con.execute('DELETE FROM sales')", "database"),
        ("con.execute('select deleted from sales')", ""),
        ("open('/home/me/.ssh/id_rsa')", "credentials"),
        ("import os\nos.environ['API_KEY']", "credentials"),
        ("import os\nos.environ['HOME']", ""),
    ],
)
def test_effects_are_read_from_the_text(source, kinds):
    assert {effect.kind for effect in effects_of(source)} == set(kinds.split())


def test_only_unseeded_randomness_is_chance():
    assert chance_in("x = np.random.rand(3)") == "np.random.rand()"
    assert chance_in("t = datetime.now()") == "datetime.now()"
    assert not chance_in("np.random.seed(0)\nx = np.random.rand(3)")
    assert not chance_in("part = df.sample(3, random_state=1)")
