"""Tables and columns that are misspelt, or that could be in several tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ...analysis.sql import place
from ..findings import Ask, Findings, Suggestion
from ..nodes import listed, shown
from ..plugin import repair
from ..scene import Scene
from ..spelling import Near, near, related, respell, words
from .failing import Failing, failing_query

if TYPE_CHECKING:
    from sqlglot import exp

ANY_DRIVER = r"\w*(?:Error|Exception)|Undefined\w+|AmbiguousColumn"
_NAME = r"""["'`]?(?:[\w$]+\.)*([^"'`\n.]+?)["'`]?"""
_END = r"(?=\s*(?:\n|$))"


def _said(scene: Scene) -> str:
    return next(group for group in scene.match.groups() if group)


@repair(
    ANY_DRIVER,
    rf"no such table: {_NAME}{_END}|(?:Table with name|relation) {_NAME} does not exist",
    order=28,
)
async def misspelt_table(scene: Scene) -> Findings:
    """a misspelt table in a query"""
    from sqlglot import exp

    name = _said(scene)
    failing = await failing_query(scene, name)
    if not failing:
        return
    yield f"The database's tables are {listed(failing.tables, most=40)}."
    tables = [t for t in failing.tree.find_all(exp.Table) if t.name.lower() == name.lower()]
    uses = [table.this for table in tables]
    if not any(table.alias for table in tables):
        columns = failing.tree.find_all(exp.Column)
        uses += [c.args["table"] for c in columns if c.table.lower() == name.lower()]
    options = [*failing.tables, *(cte.alias for cte in failing.tree.find_all(exp.CTE))]
    for finding in _respelt(failing, "table", uses, options):
        yield finding


@repair(
    ANY_DRIVER,
    rf"no such column: {_NAME}{_END}|column {_NAME} (?:does not exist|not found)"
    r'|does not have a column named "([^"]+)"',
    order=28,
)
async def misspelt_column(scene: Scene) -> Findings:
    """a misspelt column in a query"""
    from sqlglot import exp

    name = _said(scene)
    failing = await failing_query(scene, name)
    if not failing:
        return

    def options(column: exp.Column) -> list[str]:
        sources = failing.sources(column).items()
        wanted = column.table.lower()
        return [c for alias, names in sources if wanted in ("", alias.lower()) for c in names]

    named = [c for c in failing.tree.find_all(exp.Column) if c.name.lower() == name.lower()]
    # The driver names what it looked for, which for PostgreSQL is a bare name in lower case.
    wrong = [c for c in named if (c.name if c.this.quoted else name) not in options(c)]
    if not wrong:
        return
    first, sources = wrong[0], failing.sources(wrong[0])
    for alias, names in sources.items():
        yield f"In the query, {shown(alias)} has the columns {listed(names, most=60)}."
    wrong = [column for column in wrong if options(column) == options(first)]
    owners = [alias for alias, names in sources.items() if first.name in names]
    own, found = options(first), None
    if first.table and len(owners) == 1 and not near(name, own).names:
        # A key is often `id` in one table and `customer_id` in the other.
        kin = [each for each in own if related(name, [each]) or related(each, [name])]
        if any(_is_compared_with(column, owners[0]) for column in wrong):
            found = Near(kin)
        else:
            cause = f"{shown(name)} is a column of {shown(owners[0])}, not of {shown(first.table)}."
            edits = [(place(column.args["table"]), owners[0]) for column in wrong if column.table]
            doubt = ""
            if any(map(_tests_for_a_match, wrong)) or (kin and "id" in words(name)):
                doubt = f"A column of {shown(first.table)} may be meant, and would give other rows."
            yield failing.mend(cause, edits, doubt)
            return
    elif owners or any(map(_may_be_text, wrong)):
        found = near(name, own)._replace(sure=False) if near(name, own).names else None
    aliases = [] if first.table else [alias.alias for alias in failing.tree.find_all(exp.Alias)]
    for finding in _respelt(failing, "column", [c.this for c in wrong], own + aliases, found):
        yield finding


def _is_compared_with(column: exp.Column, table: str) -> bool:
    """Whether taking it from that table would compare a column with itself."""
    from sqlglot import exp

    test = column.find_ancestor(exp.Predicate, exp.Select)
    others = test.find_all(exp.Column) if isinstance(test, exp.Predicate) else ()
    return any(
        other.name.lower() == column.name.lower() and other.table.lower() in ("", table.lower())
        for other in others
    )


def _tests_for_a_match(column: exp.Column) -> bool:
    """After an outer join, `COUNT` and `IS NULL` depend on which side the column is from."""
    from sqlglot import exp

    joins = column.parent_select.args.get("joins", []) if column.parent_select else []
    return any(join.side for join in joins) and bool(column.find_ancestor(exp.Count, exp.Is))


def _may_be_text(column: exp.Column) -> bool:
    """As in `status = "paid"`, where double quotes make a name of what was meant as a value."""
    from sqlglot import exp

    is_value = isinstance(column.parent, exp.EQ | exp.NEQ | exp.In) and column.arg_key != "this"
    return is_value and column.this.quoted and not column.table


def _respelt(
    failing: Failing,
    what: str,
    uses: Sequence[exp.Identifier],
    options: list[str],
    found: Near | None = None,
) -> Iterator[Suggestion | Ask]:
    def edit(meant: str, cause: str, doubt: str) -> Suggestion:
        edits = [(place(use), failing.quoted(meant, use)) for use in uses]
        return failing.mend(cause, edits, doubt, shown(meant))

    if not uses:
        return
    name = uses[0].name
    if name in options:
        yield edit(name, f"{shown(name)} has capitals, so the database needs it in quotes.", "")
        return
    found = found or near(name, options)
    if not found.names:
        found = found._replace(names=related(name, dict.fromkeys(options)), sure=False)
    yield from respell(what, name, found, edit)


@repair(
    ANY_DRIVER,
    rf"ambiguous column name: {_NAME}{_END}|column reference {_NAME} is ambiguous"
    r'|Ambiguous reference to column name "([^"]+)"',
    order=28,
)
async def ambiguous_column(scene: Scene) -> Findings:
    """a column that several tables of a query have"""
    from sqlglot import exp

    name = _said(scene)
    failing = await failing_query(scene, name)
    if not failing:
        return

    def owners(column: exp.Column) -> list[str]:
        sources = failing.sources(column).items()
        return [alias for alias, names in sources if name.lower() in map(str.lower, names)]

    bare = [
        column
        for column in failing.tree.find_all(exp.Column)
        if column.name.lower() == name.lower() and not column.table and len(owners(column)) > 1
    ]
    if not bare or any(column.find_ancestor(exp.Join) for column in bare):
        return  # In a join's condition, each use may mean another table.
    select, tables = bare[0].parent_select, owners(bare[0])
    cause = f"{shown(name)} is a column of {listed(tables)}, so the query must say which."

    def of(table: str) -> Suggestion:
        spans = [place(column.this) for column in bare if column.parent_select is select]
        edits = [((a, b), f"{table}.{failing.query.text[a:b]}") for a, b in spans]
        return failing.mend(cause, edits, label=shown(f"{table}.{name}"))

    if select and _joined_on(select, name) >= {table.lower() for table in tables}:
        yield of(tables[0])
    else:
        yield Ask(cause, f"Which table's {shown(name)} did you mean?", *map(of, tables))


def _joined_on(select: exp.Select, name: str) -> set[str]:
    """The tables whose values in this column an inner join makes equal."""
    from sqlglot import exp

    equal: set[str] = set()
    for join in select.args.get("joins", []):
        condition = join.args.get("on")
        if join.side or not condition or condition.find(exp.Or, exp.Not):
            continue
        for test in condition.find_all(exp.EQ):
            sides = [s for s in (test.left, test.right) if isinstance(s, exp.Column)]
            if [side.name.lower() for side in sides] == [name.lower()] * 2:
                equal |= {side.table.lower() for side in sides}
    return equal
