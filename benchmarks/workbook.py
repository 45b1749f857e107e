"""vmlint on an RVTools workbook, beside openpyxl merely reading it: `python -m benchmarks.workbook [FILE]`."""

import sys
import tempfile
from pathlib import Path

import openpyxl

from benchmarks.timing import show, side_by_side, tool

VMS, HOSTS = 1100, 61
READ = """
import openpyxl, sys
for sheet in openpyxl.load_workbook(sys.argv[1], read_only=True):
    for row in sheet.values: pass
"""


def generate(path: Path, vms: int = VMS, hosts: int = HOSTS) -> None:
    """Sheets as wide as RVTools' own, most of whose columns vmlint does not use."""
    book = openpyxl.Workbook(write_only=True)

    def add(name: str, width: int, rows: list[dict[str, object]]) -> None:
        sheet, filler = book.create_sheet(name), range(width - len(rows[0]))
        sheet.append([*rows[0], *(f"Other {n}" for n in filler)])
        for index, row in enumerate(rows):
            sheet.append([*row.values(), *(f"value {index % 50}" if n % 2 else index for n in filler)])

    def who(n: int) -> dict[str, object]:
        return {"VM": f"vm{n}", "VM ID": f"vm-{n}", "Powerstate": "poweredOn", "Host": f"esx{n % hosts}"}

    sizes = [(n, (2, 2, 4, 4, 8, 24)[n % 6]) for n in range(vms)]
    add("vInfo", 75, [who(n) | {"CPUs": cpus, "Memory": cpus * 2048, "HW version": 19} for n, cpus in sizes])
    add("vCPU", 30, [who(n) | {"Sockets": 2, "Cores p/s": cpus // 2, "Hot Add": n % 55 == 0} for n, cpus in sizes])
    add("vMemory", 35, [who(n) | {"Size MiB": cpus * 2048, "Reservation": 0, "Limit": -1} for n, cpus in sizes])
    shape = {"Cluster": "prod", "Speed": 2993, "# CPU": 2, "Cores per CPU": 18, "# Memory": 524158}
    add("vHost", 60, [{"Host": f"esx{n}", **shape} for n in range(hosts)])
    book.save(path)


def measure(path: Path) -> None:
    ours, theirs = side_by_side([tool("vmlint"), "check", path, "--format", "json"], [sys.executable, "-c", READ, path])
    show(path.name, ours, theirs, "openpyxl", 1)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            generate(generated := Path(scratch) / f"{VMS}-vms.xlsx")
            measure(generated)
