import subprocess
import sys
from pathlib import Path


def test_the_typescript_types_match_the_python_ones():
    script = Path(__file__).parents[2] / "scripts/generate-types"
    check = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert check.returncode == 0, check.stderr
