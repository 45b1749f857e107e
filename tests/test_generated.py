import pytest

from scripts.generate import generated
from tests.support import ROOT


@pytest.mark.parametrize(("path", "text"), generated().items(), ids=generated())
def test_generated_file_is_current(path, text):
    assert (ROOT / path).read_text(encoding="utf-8") == text, "run `make generate`"
