"""Syntax that readers and writers share."""
