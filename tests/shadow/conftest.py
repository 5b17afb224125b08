import pytest

from tests.shadow.rounds import KINDS, LEVELS


@pytest.fixture(scope="module", params=[(k, v) for k in KINDS for v in LEVELS], ids="-".join)
def way(request):
    """Each kind of shadow at each level, as settings."""
    return {"shadow": request.param[0], "protection": request.param[1]}


@pytest.fixture(params=LEVELS)
def level(request):
    return request.param
