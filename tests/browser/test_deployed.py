"""The pages and playing as they are deployed: over HTTPS, on PostgreSQL, behind nginx, and in Firefox."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
import trustme
from playwright.sync_api import expect

from fishpond_server.store import open_store
from tests.rig.browser import PHONE, autoplay, expect_move, hands, hands_after, join_table, set_up_table
from tests.rig.command import ROOT, fishpond, lacking, serve
from tests.rig.firefox import firefox
from tests.rig.pages import fill
from tests.rig.postgres import postgres, postgres_url  # noqa: F401
from tests.rig.processes import free_port, listening, until
from tests.rig.records import played

pytestmark = pytest.mark.slow
RECORDS = [played(n, ("ann", "bob", "random", "ann")[n % 3 :][:2]) for n in range(12)]
# Seconds, in place of nginx's 60.
IDLE = 4


@pytest.fixture
def certificate(tmp_path):
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "cert.pem")
    return tmp_path / "cert.pem"


def test_firefox_and_chromium_play_each_other_over_https_and_read_the_pages(visitor, certificate, tmp_path):
    fill(tmp_path, RECORDS)
    record, chromium = RECORDS[0], visitor(ignore_https_errors=True, reduced_motion="reduce")
    with (
        serve(tmp_path, "--http", 0, "--no-house", "--cert", certificate) as served,
        firefox(tmp_path) as fox,
    ):
        fox.resize(PHONE)
        link = set_up_table(chromium, f"{served.web}/play", "ann", "jambo", [""])
        assert link.startswith("https://")
        fox.goto(link)
        fox.expect("#tables", "1 of 2 seats free")
        fox.click("[name=name]")
        fox.type("fox")
        fox.click("[data-table]")
        autoplay(chromium)
        fox.click(".what")
        fox.click("#whom button")
        fox.expect(".what")
        before = hands(fox)
        fox.goto(link)
        fox.expect(".what")
        assert hands(fox) == before and set(before[1]) <= {"?"}
        assert fox.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        autoplay(fox)
        fox.expect("#rematch")
        expect(chromium.locator("#caption")).to_contain_text(re.compile("win|share first place"))

        fox.goto(served.web)
        fox.click("#find")
        fox.type("bo")
        until(lambda: fox.evaluate("document.querySelectorAll('.who').length") == 1)
        fox.click(".who a")
        fox.expect("#opponents", "random")
        fishpond("replay", record.match, "--html", tmp_path / "match.html", cwd=tmp_path)
        for address in (f"{served.web}/matches/{record.match}", (tmp_path / "match.html").as_uri()):
            fox.goto(f"{address}?move=7")
            fox.expect("#chances polyline")
            fox.click("#back")
            assert hands(fox) == hands_after(record, 6)
            fox.type(" ")
            fox.expect("[aria-label=Pause]")


def test_the_pages_and_a_match_on_postgresql(page, tmp_path, postgres_url):  # noqa: F811
    with open_store(postgres_url, create=True) as store:
        store.add(RECORDS)
    with serve(tmp_path, "--http", 0, "--db", postgres_url) as served:
        page.goto(served.web)
        expect(page.locator(".ladder")).to_contain_text("12 rated matches")
        page.locator(".who").get_by_role("link", name="bob").click()
        expect(page.locator("#opponents .who a")).to_have_count(2)
        page.locator(".results a").first.click()
        expect(page.locator("#chances")).to_be_visible()
        set_up_table(page, f"{served.web}/play", "cy", "go-fish-pairs")
        autoplay(page)
        page.get_by_role("link", name="See the replay").click()
        expect_move(page, 0)
        page.get_by_role("link", name="Standings").click()
        expect(page.locator("#latest li").first).to_contain_text("cy")


@contextmanager
def nginx(folder, port, served, certificate):
    """With the configuration that docs/hosting.md gives, but for its ports and files."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        lacking("nginx is not installed")
    site = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text("utf-8"), re.S)[1]
    site = re.sub(r"/etc/\S+\.pem", str(certificate), site).replace("listen 443", f"listen 127.0.0.1:{port}")
    site = site.replace("http://127.0.0.1:8080", served.web).replace("127.0.0.1:7452", served.address)
    temporary = "".join(
        f"{kind}_temp_path {folder}/nginx;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}\n"
        f"http {{ access_log off; {temporary} proxy_read_timeout {IDLE}s; {site} }}"
    )

    with subprocess.Popen([program, "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]) as process:
        try:
            until(lambda: listening(port))
            yield
        finally:
            process.kill()


def test_behind_nginx_a_table_outlasts_the_proxys_idle_limit(visitor, certificate, tmp_path):
    site = f"https://127.0.0.1:{(port := free_port())}"
    options = ("--allow-origin", site, "--limit", "trust_loopback=0", "--limit", "ping_s=0.5")
    ann, bob = visitor(ignore_https_errors=True), visitor(ignore_https_errors=True)
    with (
        serve(tmp_path, "--http", 0, "--no-house", "--no-worker", *options) as served,
        nginx(tmp_path, port, served, certificate),
    ):
        fishpond("season", "new", "spring", cwd=tmp_path)
        sent = ann.request.post(
            f"{site}/api/seasons/spring/uploads?name=pike&file=a.zip",
            data=bytes(1_500_000),
            headers={"Authorization": f"Bearer {'t' * 16}"},
        )
        assert sent.status == 202
        sockets = []
        ann.on("websocket", sockets.append)
        ann.goto(site)
        expect(ann.locator("#connect")).to_contain_text(f"pip install {site}/install/")
        link = set_up_table(ann, f"{site}/play", "ann", "go-fish-pairs", [""])
        assert link.startswith(f"{site}/play?table=")
        # The page itself says nothing for 10 s, so only the server's pings keep the socket open.
        ann.wait_for_timeout(2000 * IDLE)
        assert sockets[-1].url == f"wss://127.0.0.1:{port}/socket" and "ann has lost" not in served.log()
        join_table(bob, link, "bob")
        for page in (ann, bob):
            autoplay(page)
        ann.get_by_role("link", name="See the replay").click()
        expect(ann.locator("h1")).to_have_text("ann v bob")
