import os

import pytest

from tests.rig.command import fishpond


def test_new_names_the_file_to_edit_and_commands_that_work(tmp_path):
    said = fishpond("new", "Python", "bots/my bot", cwd=tmp_path).stdout
    assert "bots/my bot/bot.py" in said
    assert "fishpond check 'bots/my bot'" in said
    assert sorted(os.listdir(tmp_path / "bots/my bot")) == [".gitignore", "README.md", "bot.py", "bot.toml"]


def test_a_folder_named_like_a_house_bot_is_not_taken_for_it(tmp_path):
    assert "fishpond check ./random" in fishpond("new", "js", "random", cwd=tmp_path).stdout


def test_new_never_overwrites_and_then_writes_nothing(tmp_path):
    (tmp_path / "strategy.go").write_text("mine")
    assert "already has strategy.go" in fishpond("new", "go", tmp_path, status=2).stderr
    assert os.listdir(tmp_path) == ["strategy.go"]
    fishpond("new", "c", tmp_path)
    assert (tmp_path / "strategy.go").read_text() == "mine"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("pyton", "b"), "Did you mean 'python'?"),
        (("c", "file"), "a file is in the way"),
        (("c", ""), "empty"),
    ],
)
def test_mistakes(tmp_path, args, words):
    (tmp_path / "file").touch()
    assert words in fishpond("new", *args, cwd=tmp_path, status=2).stderr


def test_a_missing_toolchain_is_named_with_what_to_install(tmp_path):
    fishpond("new", "go", tmp_path / "bot")
    said = fishpond("check", tmp_path / "bot", status=2, env=os.environ | {"PATH": str(tmp_path)}).stderr
    assert "needs 'go'" in said
    assert "apt install golang-go" in said
