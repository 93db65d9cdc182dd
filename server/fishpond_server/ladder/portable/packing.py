"""A bot as one archive, which can be uploaded or sent to another machine."""

import io
import json
import os
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from ...intake.members import Member, folder_members
from ...intake.unpacking import Allowance
from ...launch import Program
from ...launch.process import staged
from ...launch.sandbox import trees
from ...launch.sandbox.own_files import own_files

# What a build makes again, and may be large.
_BUILT = ("node_modules/", "target/")


def pack_program(program: Program) -> bytes:
    """A zip of its own files, with a bot.toml. The same files give the same bytes. Raises UserError."""
    try:
        own = own_files(program)
        if program.project:
            kept = {path.relative_to(own.root).as_posix() for path in own.paths}
            members = (member for member in folder_members(own.root) if member.name in kept)
            return _zipped(each for each in members if not (program.build and each.name.startswith(_BUILT)))
        with tempfile.TemporaryDirectory() as folder:
            trees.copy(own.root, own.paths, files := Path(folder))
            _write_settings(staged(program, files))
            return _zipped(folder_members(files))
    except OSError as error:
        raise UserError(f"can't read {plain(str(error.filename))}: {error.strerror}.") from None


def pack_folder(folder: Path) -> bytes:
    """One that has no bot.toml, as it is. Raises UserError."""
    try:
        return _zipped(folder_members(folder))
    except OSError as error:
        raise UserError(f"can't read {plain(str(error.filename))}: {error.strerror}.") from None


def _write_settings(program: Program) -> None:
    """What a file or a command line gets from its place and its words, a folder has to say."""
    env = dict(setting.split("=", 1) for setting in program.env)
    lines = [f"run = {json.dumps(program.run, ensure_ascii=False)}", "[env]"]
    lines += [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in env.items()]
    (program.folder / "bot.toml").write_bytes(os.fsencode("\n".join(lines) + "\n"))
    needs = program.dependencies
    if needs.requirements and not (path := program.folder / "requirements.txt").exists():
        path.write_text("\n".join(needs.requirements) + "\n", "utf-8")


def _zipped(members: Iterable[Member]) -> bytes:
    listed, packed, limits = sorted(members), io.BytesIO(), Allowance()
    if sum(member.size for member in listed) > limits.most_bytes or len(listed) > limits.most_files:
        raise UserError(
            f"a bot that is sent away may have {limits.most_bytes >> 20:,} MiB in {limits.most_files:,} "
            "files. Move what it does not need out of its folder."
        )
    with zipfile.ZipFile(packed, "w") as archive:
        for member in listed:
            info = zipfile.ZipInfo(os.fsencode(member.name).decode(errors="replace"))
            info.create_system, info.compress_type = 3, zipfile.ZIP_DEFLATED
            if member.link is None:
                info.external_attr = (0o100755 if member.executable else 0o100644) << 16
                with member.open() as file:
                    archive.writestr(info, file.read())
            else:
                info.external_attr = 0o120777 << 16
                archive.writestr(info, os.fsencode(member.link))
    return packed.getvalue()
