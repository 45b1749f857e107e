import pytest

from vmlint.formats.source import Source


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("京厄傲朵", "utf-8"),
        ("京厄傲朵", "utf-16"),
        ("é", "utf-8"),
        ("é", "cp1252"),
        ("büro €", "cp1252"),
        ("ü", "utf-8-sig"),
    ],
)
def test_text(name, encoding):
    text = f'{{"name": "{name}", "vcpus": 2}}'
    assert Source("a", data=text.encode(encoding)).text == text
