from hashlib import sha256

import pytest

from fishpond_protocol.errors import UserError
from fishpond_server.ratings.standings import ladders
from fishpond_server.store import open_store
from tests.rig.records import played

TOKEN, OTHER = "a-token-of-some-length", "another-token-of-length"


def test_the_first_token_claims_a_name_for_good(db, store):
    assert store.admit("Ann", None, True) == "unclaimed"
    assert store.admit("Ann", TOKEN, False) == "may_not_claim"
    assert store.admit("Ann", TOKEN, True) == "claimed"
    with open_store(db) as later:
        verdicts = [later.admit("aNN", token, False) for token in (TOKEN, OTHER, TOKEN.upper(), None)]
        assert verdicts == ["known", "wrong_token", "wrong_token", "wrong_token"]
        assert [row.name for row in later.registrations()] == ["Ann"]


def test_only_a_salted_hash_of_a_token_is_kept(store):
    for name in ("ann", "bob"):
        store.admit(name, TOKEN, True)
    with store._db.transaction():
        rows = store._db.run("SELECT * FROM names")
    assert TOKEN not in repr(rows)
    assert len({row[3] for row in rows}) == 2
    assert all(digest == sha256(salt + TOKEN.encode()).digest() for _, _, salt, digest, *_ in rows)


def test_closed_registration_lets_in_only_names_with_tokens(store):
    store.set_closed(True)
    [token] = store.issue(["ann"])
    hellos = [("ann", token), ("bob", TOKEN), ("bob", None)]
    assert [store.admit(*hello, True) for hello in hellos] == ["known", "closed", "closed"]
    store.set_closed(False)
    assert store.admit("bob", TOKEN, True) == "claimed"


def test_servers_hear_of_each_reset_ban_and_removal(store):
    [old] = store.issue(["Ann"])
    [new] = store.reset(["ANN"])
    assert [store.admit("ann", token, True) for token in (old, new)] == ["wrong_token", "known"]
    store.ban(["ann", "Stranger"])
    assert {store.admit("ann", new, True), store.admit("stranger", None, True)} == {"banned"}
    store.unban(["ann"])
    assert store.admit("ann", new, True) == "known"
    store.remove(["ann", "stranger"])
    assert [store.admit(name, OTHER, True) for name in ("ann", "stranger")] == ["claimed", "banned"]
    heard = store.revocations(0)
    assert [why for _, name, why in heard if name == "ann"] == ["reset", "banned", "removed"]
    assert store.revocations(heard[1][0]) == heard[2:]


def test_a_mistaken_request_changes_nothing(store):
    [token] = store.issue(["anna"])
    for call, cause in [
        (lambda: store.issue(["bob", "anna"]), "already has a token"),
        (lambda: store.reset(["anna", "ann"]), "Did you mean 'anna'"),
        (lambda: store.unban(["anna"]), "not banned"),
        (lambda: store.remove(["anna", "zed"]), "no token and no matches"),
    ]:
        with pytest.raises(UserError, match=cause):
            call()
    assert (store.admit("anna", token, True), len(store.registrations()), store.revocations(0)) == (
        "known",
        1,
        [],
    )


def test_a_removed_name_leaves_the_standings_until_it_plays_again(store, monkeypatch):
    store.add([played(n, names) for n in range(9) for names in [("random", "rude", "ann")]])

    def rows():
        return {row.name: (row.rating, row.matches) for row in ladders(store, players=3)[0].standings}

    before, changes = rows(), store.changes()
    # Ten seconds after match 0 ended.
    monkeypatch.setattr("fishpond_server.store.names.now_ms", lambda: 1_767_225_610_000)
    store.remove(["RUDE"])
    assert rows() == {name: before[name] for name in ("random", "ann")}
    assert store.changes() != changes
    assert len(store.matches("rude").matches) == 9
    table = ("random", "rude", "ann")
    store.add([played(12, table), played(500, table, forfeit=(1, "disconnect", 0))])
    assert "rude" not in rows(), "the matches that it was in when it was removed"
    store.add([played(501, table)])
    assert rows()["rude"][1] == 12
