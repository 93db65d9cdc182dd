"""fishpond as a user gets it: built into a wheel, and installed away from the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv

import pytest

from .command import ROOT


class Installed:
    """An environment in `folder` with its own `python` and `script`, made from `wheel`."""

    def __init__(self, folder, source=ROOT):
        self.folder = folder
        self.python, self.script = folder / "env/bin/python", folder / "env/bin/fishpond"
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, source], check=True)
        (self.wheel,) = folder.glob("fishpond-*.whl")
        venv.create(folder / "env", symlinks=True)
        subprocess.run([*pip, "--python", self.python, "install", "--no-deps", self.wheel], check=True)
        # The dependencies are borrowed from this environment. A folder added this way has its own .pth
        # files ignored, so an editable install of the checkout stays out of reach.
        (packages,) = folder.glob("env/lib/*/site-packages")
        borrowed = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}
        (packages / "borrowed.pth").write_text("\n".join(borrowed))
        where = [self.python, "-c", "import fishpond_bots; print(fishpond_bots.__file__)"]
        assert str(packages) in subprocess.check_output(where, cwd=folder, env=self._environment(), text=True)

    def fishpond(self, *args, cwd, status=0, timeout=600):
        """Run a command to its end, and check its exit status."""
        done = subprocess.run(
            [self.script, *map(str, args)],
            cwd=cwd,
            env=self._environment(),
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert done.returncode == status, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def _environment(self):
        return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """Import this into a test module to use it."""
    return Installed(tmp_path_factory.mktemp("wheel"))
