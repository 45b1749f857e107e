"""The pipeline, once for every command and for the public API."""
