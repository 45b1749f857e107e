"""The command line: parse the options, call app, choose the exit code."""
