"""VMware's simulator (govmomi), serving a realistic estate. `python -m tests.simulator` serves it for a person."""
