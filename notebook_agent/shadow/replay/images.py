"""Code that saves a kernel's whole state to a folder, and loads it, for languages that can.

Saving writes `image`, and then `report`: the working folder on its first line, and on the others
the variables that it had to leave out.
"""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable
from typing import NamedTuple

from ..plan import SECRETS


class Image(NamedTuple):
    save: Callable[[str], str]
    load: Callable[[str], str]


# A data frame may hold an external pointer that it does not need, as data.table's do.
_SAVE_R = """invisible(try(silent = TRUE, local(envir = new.env(parent = baseenv()), {
  is_native <- function(value) {
    found <- inherits(value, "connection")
    if (!is.atomic(value) && !is.data.frame(value)) {
      sink <- file(nullfile(), "wb", raw = TRUE)
      on.exit(close(sink))
      serialize(value, sink, xdr = FALSE, refhook = function(part) {
        if (typeof(part) == "externalptr") found <<- TRUE
        NULL
      })
    }
    found
  }
  values <- as.list(globalenv(), all.names = TRUE)
  left <- vapply(values, is_native, NA)
  settings <- Filter(is.atomic, options())
  state <- list(
    values = values[!left], packages = rev(.packages()), libraries = .libPaths(),
    options = settings[!startsWith(names(settings), "jupyter.")], environment = Sys.getenv()
  )
  saveRDS(state, file.path(FOLDER, "image"), compress = FALSE)
  writeLines(c(getwd(), names(values)[left]), file.path(FOLDER, "report"))
})))"""

_LOAD_R = """invisible(local(envir = new.env(parent = baseenv()), {
  state <- readRDS(file.path(FOLDER, "image"))
  .libPaths(state$libraries)
  for (name in state$packages) suppressMessages(library(name, character.only = TRUE))
  options(state$options)
  wanted <- setdiff(names(state$environment), c(names(Sys.getenv()), SECRETS))
  if (length(wanted)) do.call(Sys.setenv, as.list(unclass(state$environment)[wanted]))
  list2env(state$values, globalenv())
}))"""

_BASH_OWN = (
    "BASH* COMP_* EPOCH* HIST* PS[0-4] PROMPT_COMMAND PWD OLDPWD DIRSTACK *RANDOM SECONDS LINENO "
    "PPID UID EUID GROUPS SHLVL SHELLOPTS FUNCNAME PIPESTATUS TMPDIR NOTEBOOK_BASH_* JPY_* _ _name"
)


def _r(template: str) -> Callable[[str], str]:
    secrets = f"c({', '.join(map(json.dumps, SECRETS))})"
    return lambda folder: template.replace("SECRETS", secrets).replace(
        "FOLDER", json.dumps(folder, ensure_ascii=False)
    )


def _save_bash(folder: str) -> str:
    skipped = "|".join((*_BASH_OWN.split(), *SECRETS))
    variables = f'compgen -v | while read -r _name; do case $_name in {skipped}) ;; *) declare -p "$_name";; esac; done'  # noqa: E501
    image, report = (shlex.quote(f"{folder}/{name}") for name in ("image", "report"))
    rest = "declare -f; alias -p; shopt -p; shopt -po pipefail nounset noglob noclobber; umask -p"
    return f"( {variables}; {rest} ) > {image}; pwd > {report}"


IMAGES = {
    "r": Image(_r(_SAVE_R), _r(_LOAD_R)),
    "bash": Image(_save_bash, lambda folder: f"source {shlex.quote(f'{folder}/image')}"),
}
