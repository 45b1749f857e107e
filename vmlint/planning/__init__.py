"""Change the estate, run the rules again, and compare."""
