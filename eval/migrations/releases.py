"""Installs the libraries as they stood in past years, from PyPI's wheels, one folder a year.

python eval/migrations/releases.py [YEAR...]
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("NOTEBOOK_AGENT_RELEASES", "~/.cache/notebook-agent/releases"))

# An old pip does not skip releases that need a newer Python.
_OLD_DEPENDENCIES = (
    "pyparsing==2.4.7 cycler==0.10.0 python-dateutil==2.8.2 pytz==2021.3 patsy==0.5.1 six==1.16.0"
)


@dataclass(frozen=True)
class Year:
    name: str
    python: str
    pins: str

    @property
    def folder(self) -> Path:
        return CACHE.expanduser() / self.name

    @property
    def interpreter(self) -> str | None:
        pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
        found = sorted(pyenv.glob(f"versions/{self.python}.*/bin/python"))
        return str(found[-1]) if found else shutil.which(f"python{self.python}")


YEARS = (
    Year(
        "2016",
        "2.7",
        "numpy==1.11.0 pandas==0.18.1 scipy==0.17.0 scikit-learn==0.17.1 matplotlib==1.5.2 "
        f"statsmodels==0.8.0 {_OLD_DEPENDENCIES}",
    ),
    Year(
        "2017",
        "3.6",
        "numpy==1.13.3 pandas==0.20.3 scipy==0.19.1 scikit-learn==0.19.1 matplotlib==2.0.2 "
        f"statsmodels==0.8.0 seaborn==0.9.0 {_OLD_DEPENDENCIES}",
    ),
    Year(
        "2019",
        "3.7",
        "numpy==1.16.6 pandas==0.25.3 scipy==1.2.3 scikit-learn==0.21.3 matplotlib==3.0.3 "
        "statsmodels==0.10.2 seaborn==0.9.0 ipython==7.9.0",
    ),
    Year(
        "2021",
        "3.8",
        "numpy==1.19.5 pandas==1.3.5 scipy==1.7.3 scikit-learn==0.24.2 matplotlib==3.4.3 "
        "statsmodels==0.12.2 seaborn==0.11.2 ipython==7.30.1",
    ),
    Year(
        "2023",
        "3.10",
        "numpy==1.26.2 pandas==2.1.4 scipy==1.11.4 scikit-learn==1.3.2 matplotlib==3.7.4 "
        "statsmodels==0.14.1 seaborn==0.12.2 ipython==8.18.1",
    ),
)


def install(year: Year) -> str:
    """Makes the year's folder if it is missing. Returns what stood in the way, if anything."""
    if year.folder.exists():
        return ""
    if not year.interpreter:
        return f"Python {year.python} is not installed."
    partial = year.folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    pip = [year.interpreter, "-m", "pip", "install", "--quiet", "--no-compile"]
    done = subprocess.run(
        [*pip, "--only-binary", ":all:", "--target", str(partial), *year.pins.split()],
        capture_output=True,
        text=True,
    )
    if done.returncode:
        return done.stderr[-600:]
    partial.rename(year.folder)
    return ""


if __name__ == "__main__":
    for year in YEARS:
        if year.name in sys.argv[1:] or not sys.argv[1:]:
            print(year.name, install(year) or f"is in {year.folder}", flush=True)
