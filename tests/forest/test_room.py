import pytest

from fitscope import memory
from fitscope.errors import InputError
from fitscope.forest import Settings, require_room


@pytest.fixture(autouse=True)
def six_gigabytes(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 6e9)


@pytest.mark.parametrize(
    ("rows", "features", "classes", "trees"), [(10**7, 20, 0, 100), (10**7, 40, 2, 1), (10**6, 20, 0, 1000)]
)
def test_a_forest_that_cannot_fit_is_refused_from_its_sizes(rows, features, classes, trees):
    with pytest.raises(InputError, match="GB of memory"):
        require_room(rows, features, classes, Settings(4), trees, 2)


def test_a_forest_that_fits_is_not():
    require_room(10**7, 20, 0, Settings(4), 2, 1)
    require_room(10**6, 20, 0, Settings(4), 150, 2)
    require_room(10**6, 20, 0, Settings(4, max_depth=6), 1000, 2)
    require_room(10**6, 20, 2, Settings(4), 2000, 2)
