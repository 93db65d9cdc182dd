"""One module for each subcommand.

Its docstring is the description in `--help`. It has `EXAMPLES`, `add_arguments(parser)` and
`run(args)`, which returns the exit status or None. It imports trio, numpy and rich only inside `run`.
"""

from . import (
    backup,
    bot,
    check,
    decisions,
    duel,
    export,
    games,
    import_,
    ladder,
    luck,
    matches,
    names,
    new,
    play,
    replay,
    restore,
    review,
    season,
    serve,
    standings,
    submit,
    watch,
    web,
    worker,
)
