"""Making a bot ready for the sandbox: copying its own files, fetching what it needs, and building it."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from trio.to_thread import run_sync

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from .build_steps import build_step
from .command_words import build_words, install_advice, run_words
from .confinement import BUILD_LIMITS
from .diagnosis import diagnose
from .environment import as_variables
from .process import staged
from .program import Program
from .sandbox import trees
from .sandbox.bubblewrap import Sandbox, run_confined
from .sandbox.fetching import fetches_for, is_setting, keep_cache, run_fetching, write_settings
from .sandbox.own_files import own_files
from .sandbox.stage import as_inside, stage_of
from .stale_output import age_output


async def build_confined(program: Program, say: Callable[[str], None]) -> None:
    """As `build`. The result is kept in the bot's stage, and used again while its files stay the same."""
    stage = stage_of(program)
    try:
        own = await run_sync(own_files, program)
        digest = await run_sync(own.digest)
        if not (stage / digest).exists():
            stage.parent.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=stage.parent) as folder:
                work, new = Path(folder), Path(folder, "new")
                new.mkdir()
                await run_sync(trees.copy, own.root, own.paths, new / "files")
                if program.build:
                    await _build(program, new / "files", work, say)
                (new / digest).touch()
                if stage.exists():
                    stage.rename(work / "old")
                new.rename(stage)
    except OSError as error:
        file = plain(str(error.filename))
        raise UserError(
            f"{program.name} can't be copied for the sandbox: {file}: {error.strerror}."
        ) from None
    run_words(staged(program, stage / "files"))


async def _build(program: Program, files: Path, work: Path, say: Callable[[str], None]) -> None:
    """Replace `files` with what the build makes of them."""
    await run_sync(age_output, copy := staged(program, files))
    command = as_inside(build_words(copy), files)
    private = program.confinement.private
    env = await _fetch(program, files, work, say) | as_variables(program.env)
    say(f"Building {program.name}...")
    sandbox = Sandbox(BUILD_LIMITS, private, files, work / "home", env=env)
    with build_step(f"the build of {program.name}", program.build, install_advice(program)) as step:
        async with run_confined(command, sandbox, step.sinks) as built:
            built.process.diagnose = partial(diagnose, folder=files)
            if await step.succeeded(built.process):
                files.rename(work / "sources")
                await run_sync(trees.copy, built.folder, trees.walk(built.folder), files)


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
