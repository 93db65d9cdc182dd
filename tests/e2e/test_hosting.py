"""The examples in docs/hosting.md."""

import configparser
import re
import shlex
import subprocess

from fishpond_server.store import open_store
from tests.rig.command import FISHPOND, ROOT
from tests.rig.records import played


def example(language):
    [block] = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/hosting.md").read_text(), re.DOTALL)
    return block


def test_the_cron_line_makes_a_backup(tmp_path):
    with open_store(tmp_path / "fishpond.db", create=True) as store:
        store.add([played(1)])
    *_, user, command = example("crontab").split(maxsplit=6)
    # As crontab(5) has it: the command ends at the first % that has no backslash before it.
    command = re.split(r"(?<!\\)%", command)[0].replace(r"\%", "%")
    command = command.replace("/var/lib/fishpond", shlex.quote(str(tmp_path)))
    subprocess.run(
        ["sh", "-c", command.replace("/opt/fishpond/bin/fishpond", shlex.join(FISHPOND))], check=True
    )
    [backup] = tmp_path.glob("backup-?*.db")
    with open_store(backup) as store:
        assert (user, store.count()) == ("fishpond", 1)


def test_the_unit_is_started_again_without_limit():
    unit = configparser.ConfigParser()
    unit.read_string(example("ini"))
    assert (unit["Unit"]["StartLimitIntervalSec"], unit["Service"]["Restart"]) == ("0", "always")
    assert float(unit["Service"]["RestartSec"]) >= 1
