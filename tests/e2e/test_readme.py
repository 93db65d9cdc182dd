"""The README's examples are real, and the docs' links lead somewhere."""

import os
import re
import shlex

import pytest

from tests.rig.command import ROOT, fishpond

README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = [ROOT / "README.md", ROOT / "SPEC.md", *ROOT.glob("docs/*.md"), *ROOT.glob("protocol/vectors/*.md")]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.S)


def test_the_transcript(tmp_path):
    command, transcript = blocks("console")[0].split("\n", 1)
    typed = "\n".join(re.findall(r"^> (.*)", transcript, re.M))
    env = os.environ | {"LC_ALL": "C.UTF-8"}
    played = fishpond(*command.split()[2:], input=typed, cwd=tmp_path, env=env, encoding="utf-8")
    assert played.stdout.startswith(transcript)


def test_writing_a_bot_and_running_a_ladder(tmp_path):
    (tmp_path / "entries").mkdir()
    (tmp_path / "entries/short.py").write_text(blocks("python")[0])
    new, check, duel, ladder, review, contest, *_ = (
        shlex.split(line, comments=True)[1:] for block in blocks("sh")[1:] for line in block.splitlines()
    )
    fishpond(*new, cwd=tmp_path), fishpond(*check, cwd=tmp_path)
    assert "mybot" in fishpond(*duel, "--matches", 100, cwd=tmp_path).stdout
    assert "mybot" in fishpond(*ladder, "--matches", 50, cwd=tmp_path).stdout
    assert "To see one: fishpond replay" in fishpond(*review, cwd=tmp_path).stdout
    assert ",short," in fishpond(*contest, "--matches-each", 8, cwd=tmp_path).stdout


def anchors(page):
    seen = []
    for title in re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S), re.M):
        slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        yield slug + (f"-{seen.count(slug)}" if slug in seen else "")
        seen.append(slug)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
