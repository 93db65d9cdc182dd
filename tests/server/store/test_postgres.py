"""What can go wrong only with a database server."""

import pytest

from fishpond_server.store import StoreError, open_store
from tests.rig.mixed_records import mixed_records
from tests.rig.postgres import PASSWORD, run_sql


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


@pytest.mark.parametrize(
    "address",
    [
        "pond:hush-hush@{}/postgres",
        "pond@{}/postgres?password=hush-hush",
        "pond:hush@hush@{}/postgres",
        "pond:hush/hush@{}/postgres",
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
