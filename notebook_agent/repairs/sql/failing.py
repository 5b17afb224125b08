"""Finding the query that failed, and the tables that it could have meant."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...analysis import sql
from ...errors import ProbeFailed
from ..document import Document
from ..findings import Suggestion
from ..scene import Scene

if TYPE_CHECKING:
    from sqlglot import exp


@dataclass(frozen=True)
class Failing:
    document: Document
    query: sql.Query
    tree: exp.Query
    dialect: str
    tables: dict[str, list[str]]
    connections: list[str]
    """The names through which the failed call may have reached its database."""
    aborted: list[str]

    def mend(
        self, cause: str, edits: Iterable[tuple[sql.Span, str]], doubt: str = "", label: str = ""
    ) -> Suggestion:
        rewrite = self.document.change(*(self.query.change(*span, text) for span, text in edits))
        rollback = "\n".join(f"{name}.rollback()" for name in self.aborted)
        return Suggestion(cause, rewrite, doubt=doubt, label=label, prepare=rollback)

    def quoted(self, name: str, like: exp.Identifier) -> str:
        from sqlglot import exp

        # PostgreSQL folds a bare name to lower case.
        must = like.quoted or (self.dialect == "postgres" and name != name.lower())
        return exp.to_identifier(name, quoted=must or None).sql(self.dialect)

    def sources(self, node: exp.Expr) -> dict[str, list[str]]:
        """The columns of each table that the node's own SELECT reads, by alias."""
        from sqlglot import exp

        select = node.find_ancestor(exp.Select)
        known = {name.lower(): columns for name, columns in self.tables.items()}
        known |= {cte.alias.lower(): cte.this.named_selects for cte in self.tree.find_all(exp.CTE)}
        found = {}
        for source in select.find_all(exp.Table, exp.Subquery) if select else ():
            if source.parent_select is select and isinstance(source.parent, exp.From | exp.Join):
                columns = known.get(source.name.lower(), [])
                if isinstance(source, exp.Subquery):
                    columns = source.named_selects
                found[source.alias_or_name] = columns
        return found


async def failing_query(scene: Scene, word: str) -> Failing | None:
    """The query behind the error that has this word in it."""
    for each in (scene, *scene.callers):
        statement = each.statement
        names = [n.id for n in each.source.walk(ast.Name, statement)] if statement else []
        for document, query in _candidates(each, statement, names):
            if word.lower() not in query.text.lower():
                continue
            connections = names if query.node else ["%sql"]
            try:
                found = await each.probe("databases.describe", candidates=connections)
            except ProbeFailed:  # The user did not let us ask a server for its tables.
                return None
            if found and (tree := sql.parse(query.text, found["dialect"])):
                aborted = [] if scene.earlier else await each.probe("remote.aborted")
                dialect, tables = found["dialect"], found["tables"]
                return Failing(document, query, tree, dialect, tables, connections, aborted)
    return None


def _candidates(
    scene: Scene, statement: ast.stmt | None, names: list[str]
) -> list[tuple[Document, sql.Query]]:
    """Queries in the failed statement, then the last that was assigned to each of its names."""
    here = scene.source
    found = [
        (here, query)
        for query in sql.queries(here)
        if query.node is None or here.statement(query.node) is statement
    ]
    assigned = {}
    for document in (*(d for d in scene.above if d is not here), here):
        for query in sql.queries(document):
            match query.node and document.statement(query.node):
                case ast.Assign([ast.Name(name)], lineno=line) if name in names:
                    if document is not here or (statement and line < statement.lineno):
                        assigned[name] = (document, query)
    return found + list(assigned.values())
