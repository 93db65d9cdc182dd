"""Making a bot ready for the sandbox: copying its own files, fetching what it needs, and building it."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from trio.to_thread import run_sync

from fishpond_protocol.wording import plain

from .build_steps import build_step
from .command_words import build_words, install_advice
from .confinement import BUILD_LIMITS, blame
from .diagnosis import diagnose
from .environment import as_variables
from .installs import install, installed_for
from .process import staged
from .program import Program
from .sandbox import trees
from .sandbox.bubblewrap import Sandbox, run_confined
from .sandbox.fetching import fetches_for, is_setting, keep_cache, run_fetching, write_settings
from .sandbox.inside import FOLDER
from .sandbox.own_files import drop_stray_links, own_files
from .sandbox.stage import as_inside, stage_of
from .stale_output import age_output


async def build_confined(program: Program, say: Callable[[str], None]) -> Program:
    """The bot as it is in its stage, which is used again while its files stay the same. Raises UserError."""
    stage, private = stage_of(program), program.confinement.private
    try:
        own = await run_sync(own_files, program)
        digest = await run_sync(own.digest)
        if not (stage / digest).exists():
            stage.parent.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=stage.parent) as folder:
                work, new = Path(folder), Path(folder, "new")
                new.mkdir()
                await run_sync(trees.copy, own.root, own.paths, new / "files")
                await run_sync(drop_stray_links, new / "files", private)
                if program.build:
                    await _build(program, new / "files", work, say)
                if stage.exists():
                    stage.rename(work / "old")
                new.rename(stage)
            # Where a link leads depends on where it is.
            await run_sync(drop_stray_links, stage / "files", private)
            (stage / digest).touch()
    except OSError as error:
        file = plain(str(error.filename))
        raise blame(error)(
            f"{program.name} can't be copied for the sandbox: {file}: {error.strerror}."
        ) from None
    return staged(program, stage / "files")


async def _build(program: Program, files: Path, work: Path, say: Callable[[str], None]) -> None:
    """Replace `files` with what the build makes of them."""
    await run_sync(age_output, copy := staged(program, files))
    await install(copy, (), say)
    command = as_inside(build_words(copy), files)
    private = program.confinement.private
    env = await _fetch(program, files, work, say) | as_variables(program.env)
    say(f"Building {program.name}...")
    sandbox = Sandbox(BUILD_LIMITS, private, files, work / "home", readable=installed_for(copy), env=env)
    with build_step(f"the build of {program.name}", program.build, install_advice(program)) as step:
        async with run_confined(command, sandbox, step.sinks) as built:
            built.process.diagnose = partial(diagnose, folder=files)
            if await step.succeeded(built.process):
                files.rename(work / "sources")
                await run_sync(trees.copy, built.folder, trees.walk(built.folder), files, FOLDER)


async def _fetch(program: Program, files: Path, work: Path, say: Callable[[str], None]) -> dict[str, str]:
    """Fill `work`/home with caches that are this bot's alone. Returns the variables for the build."""
    home, manifests, settings = work / "home", work / "manifests", work / "settings"
    write_settings(home, {})
    env: dict[str, str] = {}
    if fetches := await run_sync(fetches_for, files):
        say(f"Fetching what {program.name} needs...")
        await run_sync(trees.copy, files, trees.walk(files, is_setting), manifests)
    for fetch in fetches:
        write_settings(settings, fetch.files)
        sandbox = Sandbox(BUILD_LIMITS, program.confinement.private, manifests, settings, env=fetch.env)
        with build_step(f"fetching what {program.name} needs", fetch.command) as step:
            async with run_fetching(fetch.command, sandbox, [fetch.registry], step.sinks) as fetched:
                if await step.succeeded(fetched.process):
                    await run_sync(keep_cache, fetch, fetched.home, home)
        write_settings(home, fetch.files | fetch.offline_files)
        env |= fetch.env | fetch.offline_env
    return env
