import time
from datetime import datetime

import pytest

from fishpond_protocol.errors import UserError
from fishpond_server.contests.season.deadline import read_deadline


@pytest.mark.parametrize(
    ("text", "utc", "words"),
    [
        ("2027-06-01 18:00 Europe/Paris", "2027-06-01T16:00", "1 Jun 2027, 18:00 Europe/Paris (UTC+02:00)"),
        ("2027-01-01T18:00[europe/paris]", "2027-01-01T17:00", "1 Jan 2027, 18:00 Europe/Paris (UTC+01:00)"),
        ("2027-06-01T18:00:30-07:00", "2027-06-02T01:00:30", "1 Jun 2027, 18:00:30 UTC-07:00"),
        ("2027-06-01 18:00 +05:30", "2027-06-01T12:30", "1 Jun 2027, 18:00 UTC+05:30"),
        (" 2027-06-01t18:00z ", "2027-06-01T18:00", "1 Jun 2027, 18:00 UTC"),
        ("2027-06-01 9:00 UTC+02:00", "2027-06-01T07:00", "1 Jun 2027, 09:00 UTC+02:00"),
        (
            "1 Jun 2027, 18:00 Europe/Paris (UTC+02:00)",
            "2027-06-01T16:00",
            "1 Jun 2027, 18:00 Europe/Paris (UTC+02:00)",
        ),
        ("2027-06-01 utc", "2027-06-01T23:59:59.999", "1 Jun 2027, 23:59:59 UTC"),
    ],
)
def test_a_closing_time(text, utc, words):
    assert read_deadline(text) == (round(datetime.fromisoformat(f"{utc}Z").timestamp() * 1000), words)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone can't be changed here")
def test_with_no_zone_it_is_this_machines():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        found = read_deadline("2027-06-01 18:00")
    time.tzset()
    assert found == read_deadline("2027-06-01 18:00-04:00")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a date"),
        ("friday", "not a date"),
        ("01/06/2027", "not a date"),
        ("2099-06-01 18.30", "not a date"),
        ("2099-06-01+02:00", "not a date"),
        ("2027-02-30 10:00", "not a date"),
        ("0001-01-01", "millennium"),
        ("2027-06-01 18:00 EST", "no time zone"),
        ("2027-06-01 18:00 Europe/Pariss", "Did you mean 'europe/paris'"),
        ("2027-03-28 02:30 Europe/Paris", "clocks change"),
        ("2027-10-31 02:30 Europe/Paris", "clocks change"),
    ],
)
def test_a_time_that_is_wrong_or_unclear(text, cause):
    with pytest.raises(UserError, match=cause):
        read_deadline(text)
