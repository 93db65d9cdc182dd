"""One module for each subcommand.

Its docstring is the description in `--help`. It has `EXAMPLES`, `add_arguments(parser)` and
`run(args)`, which returns the exit status or None. It imports trio, numpy and rich only inside `run`.
"""
