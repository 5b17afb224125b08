"""The OpenAPI description of the routes. `python -m notebook_agent.server.openapi` prints it."""

from __future__ import annotations

import json
import re
from typing import Any

import msgspec

from .base import Operation
from .extension import routes

_VERBS = ("get", "post", "put", "patch", "delete")
_GROUP = re.compile(r"\(\?P<(\w+)>[^)]*\)")


class Refusal(msgspec.Struct):
    """What happened, then what to do."""

    message: str


def describe() -> dict[str, Any]:
    operations: list[tuple[str, str, Operation]] = [
        ("/" + _GROUP.sub(r"{\1}", pattern).replace("\\", ""), verb, method.operation)
        for pattern, handler in routes()
        for verb in _VERBS
        if hasattr(method := getattr(handler, verb), "operation")
    ]
    kinds: list[Any] = [Refusal]
    for _, _, operation in operations:
        kinds += filter(None, (operation.takes, operation.gives))
    references, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(kinds, references, strict=True))

    def content(kind: Any) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schemas[kind]}}} if kind else {}

    paths: dict[str, dict[str, Any]] = {}
    for path, verb, operation in operations:
        paths.setdefault(path, {})[verb] = {
            "summary": operation.summary,
            "parameters": [
                *(_parameter(name, "path", str) for name in re.findall(r"\{(\w+)\}", path)),
                *(_parameter(name, "query", kind) for name, kind in operation.query.items()),
            ],
            **({"requestBody": content(operation.takes)} if operation.takes else {}),
            "responses": {
                "2XX": {"description": "Done", **content(operation.gives)},
                "4XX": {"description": "Refused", **content(Refusal)},
            },
        }
    token = {"type": "http", "scheme": "bearer", "description": "Jupyter's or JupyterHub's token"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Notebook Agent", "version": "1"},
        "servers": [{"url": "/", "description": "The Jupyter server's base URL"}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": token}},
    }


def _parameter(name: str, place: str, kind: type) -> dict[str, Any]:
    schema = msgspec.json.schema(kind)
    return {"name": name, "in": place, "required": place == "path", "schema": schema}


if __name__ == "__main__":
    print(json.dumps(describe(), indent=1))
