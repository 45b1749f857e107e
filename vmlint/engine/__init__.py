"""Runs the rules over an estate."""
