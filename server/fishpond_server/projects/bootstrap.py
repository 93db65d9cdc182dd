"""A script that starts the kit in a Python that is not fishpond's, with fishpond's packages behind its own.

Its arguments are fishpond's Python, the kit's folders, the other packages' folders, and then the kit's own.
Any version of Python can read it, and one that is too old for the kit hands over to fishpond's.
"""

import os
import sys

if __name__ == "__main__":
    stand_in, kit, behind = sys.argv[1:4]
    del sys.argv[1:4]
    if tuple(sys.version_info) < (3, 11):
        from subprocess import call

        sys.stderr.write("fishpond: note: Its Python is older than 3.11, so it plays on fishpond's.\n")
        sys.exit(call([stand_in, "-P", "-m", "fishpond_bots"] + sys.argv[1:]))  # noqa: RUF005
    if not sys.flags.safe_path:
        del sys.path[0]
    sys.path += [folder for folder in behind.split(os.pathsep) if folder not in sys.path]

    from importlib import machinery, util

    # The kit is ours, even where another release of it is installed.
    for name in ("fishpond_protocol", "fishpond_bots"):
        spec = machinery.PathFinder.find_spec(name, kit.split(os.pathsep))
        assert spec and spec.loader
        sys.modules[name] = util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])

    from fishpond_bots.__main__ import main

    main(sys.argv[1:])
