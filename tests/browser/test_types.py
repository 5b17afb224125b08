import runpy
from pathlib import Path


def test_the_typescript_types_match_the_python_ones():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/generate-types"))
    assert script["TARGET"].read_text("utf-8") == script["generate"](), (
        "Run scripts/generate-types."
    )
