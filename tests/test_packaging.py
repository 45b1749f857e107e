"""What users install holds all of the project, and runs away from it."""

import shutil
import subprocess
import sys
import zipfile

from tests.support import HOST_OPTION, ROOT, WIDE_VMX, cli, write

SHIPPED = {"vmlint": "vmlint", "rules": "vmlint/rules", "schemas": "vmlint/schemas"}


def test_the_wheel_is_whole_and_runs_from_an_empty_folder(tmp_path):
    tree, site = tmp_path / "tree", tmp_path / "site"
    for folder in SHIPPED:
        shutil.copytree(ROOT / folder, tree / folder, ignore=shutil.ignore_patterns("__pycache__"))
    wanted = {
        f"{target}/{path.relative_to(tree / folder).as_posix()}"
        for folder, target in SHIPPED.items()
        for path in (tree / folder).rglob("*")
        if path.is_file()
    }
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, tree)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", tree], check=True, capture_output=True)
    with zipfile.ZipFile(next((tree / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted
        wheel.extractall(site)

    empty = write(tmp_path, "empty/db.vmx", WIDE_VMX).parent
    env = {"PYTHONPATH": str(site)}
    where = "import vmlint.rules; print(vmlint.rules.__file__)"
    assert subprocess.check_output([sys.executable, "-c", where], cwd=empty, env=env, text=True).startswith(str(site))
    assert "warning[hot-add-hides-vnuma]" in cli(empty, "check", ".", "--host", HOST_OPTION, env=env).stdout
