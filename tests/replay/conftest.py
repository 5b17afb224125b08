import pytest

from notebook_agent.shadow.replay import foreign, reruns, supply


@pytest.fixture(autouse=True)
def any_machine_is_fast_enough(monkeypatch):
    """What is re-run depends on how long cells took, which a test cannot count on."""
    for name in ("QUICK_SECONDS", "UNASKED_SECONDS"):
        monkeypatch.setattr(reruns, name, 200.0)
    monkeypatch.setattr(foreign, "UNASKED_SECONDS", 200.0)


@pytest.fixture(autouse=True)
def no_spares(monkeypatch):
    """Most tests open one shadow, and would pay for starting a second."""
    monkeypatch.setattr(supply, "_WORTH_A_SPARE", 200.0)
