"""Entering a season on its page. No worker runs here: the tests give the checks' answers."""

import os
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from fishpond_server.store import Final, open_store
from tests.rig.browser import PHONE, expect_move
from tests.rig.command import fishpond, serve
from tests.rig.pages import MARKUP
from tests.rig.records import played
from tests.rig.seasons import SPRING, TOKEN, upload

pytestmark = pytest.mark.slow


@pytest.fixture
def season(visitor, tmp_path):
    with open_store(tmp_path / "fishpond.db", create=True) as store:
        store.add_season(SPRING)
        with serve(tmp_path, "--http", 0, "--no-house", "--no-worker") as server:
            page = visitor(viewport=PHONE)
            page.clock.install()
            page.goto(f"{server.web}/seasons/spring")
            (file := tmp_path / "bot.py").write_text("first")
            page.set_input_files("#file", file)
            yield SimpleNamespace(page=page, store=store, site=server.web, file=file)


def check(store, version):
    store.finish_check(store.claim_task(["spring"]), version, "its answer")


def send(page, name, answer):
    page.fill("#name", name)
    page.click("#upload")
    expect(page.locator("#said")).to_contain_text(answer)


def test_a_mended_file_is_asked_for_again_and_only_a_token_that_holds_is_shown(season):
    page = season.page
    upload(season.site, "taken", "theirs")
    page.route("**/uploads?*", lambda route: (route.fetch(), route.abort()))
    for name in ("taken", "pike"):
        send(page, name, "did not answer")
        expect(page.locator("#new-token")).to_be_hidden()
    page.unroute("**/uploads?*")
    send(page, "taken", "is claimed")
    expect(page.locator("#new-token")).to_be_hidden()
    send(page, "pike", "It has arrived")
    assert season.store.admit("pike", page.inner_text("#new-token code"), False) == "known"

    season.file.write_text("mended")
    os.utime(season.file, (0, 0))
    page.click("#upload")
    expect(page.locator("#said")).to_contain_text("Choose it again")
    page.set_input_files("#file", season.file)
    page.click("#upload")
    expect(page.locator("#own details")).to_have_count(3)
    assert season.store.upload_data(season.store.uploads("spring")[-1].digest) == b"mended"


def test_an_author_chooses_an_upload_and_comes_back_from_a_loss(season, tmp_path):
    page, store = season.page, season.store
    for version in ("aaa", "bbb"):
        upload(season.site, "pike", version)
        check(store, version)
    lost = played(1, ("pike", "memory"), forfeit=(0, "timeout", 4), versions=("aaa", "1"))
    store.add([lost._replace(season="spring", stage="hosted", notes=(MARKUP,) * 4, note_ms=(1,) * 4)])
    page.fill("#name", "pike"), page.fill("#token", TOKEN), page.click("#show")
    page.get_by_role("button", name="Play this one").click()
    expect(page.locator("#own summary", has_text="Playing")).to_contain_text("aaa")

    page.locator("#own a", has_text="pike forfeited after move 4: out of time.").click()
    expect_move(page, 0)
    assert "onerror" not in page.content()
    page.go_back()
    expect(page.locator("#token")).to_have_value(TOKEN)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save it with your notes").click()
    saved.value.save_as(tmp_path / "loss.html")
    page.goto((tmp_path / "loss.html").as_uri() + "?move=1")
    expect(page.locator("#log .note")).to_contain_text([MARKUP])

    page.goto(season.site)
    expect(page.locator(".heading")).to_contain_text("1 match played in seasons")


def test_the_page_follows_the_deadline_and_the_final(season, tmp_path):
    page, store = season.page, season.store
    send(page, "pike", "It has arrived")
    check(store, "aaa")
    fishpond("season", "close", "spring", cwd=tmp_path)
    page.clock.fast_forward(5000)
    expect(page.locator("#closed")).to_be_visible()
    expect(page.locator("#upload, #file")).to_have_count(0)
    fishpond("season", "change", "spring", "--closes", "2999-01-01", cwd=tmp_path)
    page.clock.fast_forward(5000)
    expect(page.locator("#upload")).to_be_visible()
    expect(page.locator("#name")).to_have_value("pike")
    expect(page.locator("#new-token")).to_be_visible()
    store.advance_final(store.season("spring"), Final("key", 10, 0, field=["a", "b"]))
    page.clock.fast_forward(5000)
    expect(page.locator("#progress")).to_contain_text("Round robin: 0 of 10 matches")
