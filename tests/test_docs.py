"""The manual's commands run, its samples are real, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

import vmlint
from tests.support import ROOT, cli, write
from vmlint.engine import configuration

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def commands(page):
    text = "".join(blocks(page, "console")).replace("\\\n", "")
    return [shlex.split(line[2:], comments=True) for line in text.splitlines() if line.startswith("$ ")]


def anchors(text):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)}


@pytest.mark.parametrize("page", sorted(filter(commands, PAGES)))
def test_commands(tmp_path, page):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for program, *arguments in commands(page):
        done = cli(tmp_path, *arguments)
        assert (program, done.returncode in (0, 1)) == ("vmlint", True), (arguments, done.stderr)


def test_the_readme_shows_real_output():
    assert blocks("README.md", "text")[0] in cli(ROOT, "check", "examples/estate").stdout


def test_the_api_sample():
    printed = subprocess.check_output([sys.executable, "-c", blocks("docs/api.md", "python")[0]], cwd=ROOT, text=True)
    assert printed.splitlines()[-1] == "(12, 12)"


def test_the_inventory_and_configuration_samples(tmp_path):
    estate = vmlint.load(write(tmp_path, "a.yaml", blocks("docs/inventory.md", "yaml")[0]))
    assert (estate.errors, estate.vms[0].vcpus) == ((), 24)
    config = configuration.read(str(write(tmp_path, "b.yaml", blocks("docs/configuration.md", "yaml")[0])))
    assert config.rules["cpu-limit"].severity == "info"


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), anchor
