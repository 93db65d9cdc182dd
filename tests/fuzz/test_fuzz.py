"""A quick, seeded run of what fuzz/run.py does at length."""

from tests.fuzz.targets import fuzz_decoder, fuzz_sessions, seed_corpus


def test_the_decoder():
    for body, noise in seed_corpus(3000):
        for data in (body, len(body).to_bytes(4) + body + noise[:5], noise[: noise[0]]):
            fuzz_decoder(data)


def test_sessions():
    for _, scenario in seed_corpus(80):
        fuzz_sessions(scenario)
