"""What can go wrong only with a database server."""

from contextlib import ExitStack

import pytest

from fishpond_server.store import StoreError, open_store
from tests.rig.mixed_records import mixed_records
from tests.rig.postgres import PASSWORD, run_sql
from tests.rig.records import played


def test_a_restart_between_writes_goes_unnoticed(postgres, postgres_url):
    with open_store(postgres_url, create=True) as store:
        store.add(mixed_records(5))
        postgres.stop()
        postgres.start()
        assert store.add(mixed_records(9)) == 4


def test_a_crashed_database_is_reported_and_outlived(postgres, postgres_url):
    with open_store(postgres_url, create=True) as store:
        store.add(mixed_records(5))
        postgres.stop("immediate")
        for call in (lambda: store.add(mixed_records(9)), lambda: store.admit("ann", None, True)):
            with pytest.raises(StoreError, match=f"127.0.0.1:{postgres.port}") as caught:
                call()
            assert PASSWORD not in str(caught.value)
        postgres.start()
        assert store.add(mixed_records(9)[5:]) == 4
        assert list(store.records()) == mixed_records(9)


def test_a_store_made_anew_under_a_writer_is_not_confused_with_the_old(postgres_url):
    with open_store(postgres_url, create=True) as store:
        store.add(mixed_records(5))
        run_sql(postgres_url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        with pytest.raises(StoreError, match="damaged"):
            store.count()
        open_store(postgres_url, create=True).close()
        store.add(mixed_records(2)[1:])
        assert [bot.name for bot in store.counts()[0].bots] == list(mixed_records(2)[1].names)


def test_an_empty_or_foreign_database_is_left_as_it_was(postgres_url):
    with pytest.raises(StoreError, match="no store"):
        open_store(postgres_url)
    run_sql(postgres_url, "CREATE TABLE recipes (name TEXT); CREATE SCHEMA arena")
    with pytest.raises(StoreError, match="another program"):
        open_store(postgres_url, create=True)
    with open_store(f"{postgres_url}?options=-csearch_path%3Darena", create=True) as store:
        assert store.add(mixed_records(3)) == 3
    assert run_sql(postgres_url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [
        ("recipes",)
    ]


@pytest.mark.parametrize("when", ["before a call", "at a commit"])
def test_a_frozen_database_fails_the_call_and_is_outlived(postgres, postgres_url, monkeypatch, when):
    with open_store(postgres_url, create=True) as store:
        with monkeypatch.context() as patch, ExitStack() as frozen:
            patch.setattr("fishpond_server.store.postgres.ANSWER_SECONDS", 0.5)
            commit = store._db._commit
            if when == "before a call":
                frozen.enter_context(postgres.frozen())
            else:
                patch.setattr(
                    store._db, "_commit", lambda: (frozen.enter_context(postgres.frozen()), commit())
                )
            with pytest.raises(StoreError, match="did not answer"):
                store.add(mixed_records(5))
        store.add(mixed_records(9))
        assert list(store.records()) == mixed_records(9)


def test_a_pooler_may_give_each_transaction_another_session(impatient, postgres, postgres_url):
    with postgres.pooled(postgres_url) as url:
        with open_store(url, create=True) as store, open_store(url, write=True) as other:
            with other._db.transaction(write=True), pytest.raises(StoreError, match="locked"):
                store.add(mixed_records(1))
            for record in mixed_records(20):
                assert (store.add([record]), other.add([record])) == (1, 0)
            assert list(other.records()) == mixed_records(20)
        # Nothing is left behind for the pool's next user.
        assert [run_sql(url, "SHOW lock_timeout") for _ in range(2)] == [[("0",)]] * 2


def test_a_commit_waits_for_the_disk_whatever_the_databases_default(postgres_url):
    run_sql(postgres_url, f"ALTER DATABASE {postgres_url.rpartition('/')[2]} SET synchronous_commit = off")
    with open_store(postgres_url, create=True) as store, store._db.transaction(write=True):
        assert store._db.run("SHOW synchronous_commit") == [("on",)]


def test_a_database_that_cannot_hold_every_version_is_refused(postgres):
    with postgres.database("ENCODING 'WIN1252' TEMPLATE template0") as url:
        with pytest.raises(StoreError, match=r"WIN1252.*UTF-8"):
            open_store(url, create=True)
        assert run_sql(url, "SELECT * FROM pg_tables WHERE schemaname = 'public'") == []
    with (
        postgres.database("ENCODING 'SQL_ASCII' TEMPLATE template0") as url,
        open_store(f"{url}?client_encoding=WIN1252", create=True) as store,
    ):
        store.add([played(1, versions=("a→b", None))])
        assert store.versions("ann")[0].version == "a→b"


def test_a_setting_in_the_address_may_hold_an_at_sign(postgres_url):
    with open_store(f"{postgres_url}?sslrootcert=/a@b/c", create=True) as store:
        assert store.label == postgres_url.replace(f":{PASSWORD}", "")


@pytest.mark.parametrize(
    "address",
    [
        "pond:hush-hush@{}/postgres",
        "pond@{}/postgres?password=hush-hush",
        "pond:hush@hush@{}/postgres",
        "pond:hush/hush@{}/postgres",
        "pond:hush@hush/hush@{}/postgres",
        "pond:12/hush@{}/postgres",
        "{}?password=hush@hush",
        "pond:hush%zzhush@{}/postgres",
        "pond:hush hush@{}/postgres",
        "pond:hush-hush@{}/postgres?colour=red",
        "pond:hush-hush@[{}/postgres",
    ],
)
def test_no_error_shows_a_password(postgres, address):
    with pytest.raises(StoreError) as caught:
        open_store("postgresql://" + address.format(f"127.0.0.1:{postgres.port}"))
    assert "hush" not in str(caught.value)
