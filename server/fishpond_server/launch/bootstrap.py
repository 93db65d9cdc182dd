"""A script that starts the kit in a Python that is not fishpond's, with fishpond's packages behind its own.

Its arguments are fishpond's Python (or nothing, if it may not stand in), the kit's folders, the other
packages' folders, and then the kit's own. Any version of Python can read it.
"""

import os
import sys

if __name__ == "__main__":
    stand_in, kit, behind = sys.argv[1:4]
    del sys.argv[1:4]
    if tuple(sys.version_info) < (3, 11):
        if stand_in:
            command = [stand_in, "-P", "-m", "fishpond_bots"] + sys.argv[1:]  # noqa: RUF005
            if os.name == "nt":
                # There `execv` starts another process and exits, which would be taken for the bot's end.
                from subprocess import call

                sys.exit(call(command))
            os.execv(stand_in, command)
        sys.exit("fishpond: the kit needs Python 3.11 or later, and " + sys.executable + " is older.")
    if not sys.flags.safe_path:
        del sys.path[0]
    sys.path += [folder for folder in behind.split(os.pathsep) if folder not in sys.path]

    from importlib import machinery, util
    from runpy import run_module

    # The kit is ours, even where another release of it is installed.
    for name in ("fishpond_protocol", "fishpond_bots"):
        spec = machinery.PathFinder.find_spec(name, kit.split(os.pathsep))
        assert spec and spec.loader
        sys.modules[name] = util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    run_module("fishpond_bots", run_name="__main__")
