import pytest

CASE = """\
kind = "secret-kind"
expect = "fix"
error = "NameError"
check = "assert doubled == 14, 'hidden check'"

[files]
"data/numbers.txt" = "3 4"

[[cells]]
markdown = "# Totals"

[[cells]]
code = '''
with open("data/numbers.txt") as file:
    numbers = [int(word) for word in file.read().split()]
'''

[[cells]]
code = "total = add_up(numbers)"
fixed = "total = sum(numbers)  # reference"
wrong = "total = 0"

[[cells]]
code = "doubled = total * 2"
"""


@pytest.fixture
def case_text():
    return CASE


@pytest.fixture
def write_case(tmp_path):
    """`write_case(name, (old, new), ...)` saves the sample case with some text replaced."""

    def write(name="secret-name", *changes):
        text = CASE
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        path = tmp_path / f"{name}.toml"
        path.write_text(text)
        return path

    return write
