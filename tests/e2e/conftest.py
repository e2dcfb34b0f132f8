import pytest

pytest.register_assert_rewrite("kit")

from kit import Trial  # noqa: E402


@pytest.fixture
def t(tmp_path):
    return Trial(tmp_path)
