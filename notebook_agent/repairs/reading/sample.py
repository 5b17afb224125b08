"""The start of the file that a call reads."""

from __future__ import annotations

import ast
import base64
import re
from dataclasses import dataclass

from ...analysis.source import Change
from ..document import Document
from ..nodes import argument, literal, shown
from ..scene import Scene
from .layout import encoding_of

SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", r"\s+": "spaces"}


@dataclass(frozen=True)
class Sample:
    path: str
    data: bytes
    whole: bool
    encoding: str
    certain: bool

    @property
    def text(self) -> str:
        text = self.data.decode(self.encoding, errors="replace")
        return text if self.whole else text[: text.rfind("\n")]

    @property
    def doubt(self) -> str:
        odd = re.search(r"\w*[^\x00-\x7f]\w*", self.text)
        return (
            ""
            if self.certain or not odd
            else f"The encoding is a guess. Does {shown(odd[0])} look right?"
        )


async def sample_of(scene: Scene, call: ast.Call) -> Sample | None:
    given = argument(call, "filepath_or_buffer", 0)
    found = await scene.probe("folders.sample", code=ast.unparse(given)) if given else None
    if not found:
        return None
    data = base64.b64decode(found["head"])
    known = {word for cell in scene.cells for word in re.findall(r"\w+", cell.source)}
    return Sample(found["path"], data, found["whole"], *encoding_of(data, known))


def with_options(document: Document, call: ast.Call, options: dict[str, object]) -> list[Change]:
    texts = {
        name: f'r"{value}"' if str(value).startswith(r"\s") else literal(value)
        for name, value in options.items()
    }
    return [document.set_keyword(call, name, text) for name, text in texts.items()]
