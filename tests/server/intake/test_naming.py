from random import Random

from fishpond_server.intake.naming import choose_names
from fishpond_server.intake.sites import Submission


class Runs:
    def __init__(self):
        self.held = {}

    def __call__(self, *applicants, reserved=()):
        names, changes = choose_names(
            [Submission(key, label, [], asked=asked) for key, label, asked in applicants],
            [*self.held.values()],
            reserved,
        )
        for each in changes:
            self.held.pop(each.name.lower(), None)
            self.held[each.name.lower()] = each
        return names


def test_a_name_stays_whoever_joins_or_leaves():
    dice = Random(1)
    for _ in range(50):
        run, seen = Runs(), {}
        everyone = [
            (f"site:{n}", dice.choice(["kim", "Kim", "kim-2"]), dice.choice(["", "x", "kim"]))
            for n in range(6)
        ]
        for _ in range(6):
            present = dice.sample(everyone, dice.randint(1, 6))
            broken = [
                (key, own, None if key in seen and dice.random() < 0.2 else asked)
                for key, own, asked in present
            ]
            for (key, _, _), name in zip(present, run(*broken), strict=True):
                assert seen.setdefault(key, name) == name
        assert len({name.lower() for name in seen.values()}) == len(seen)


def test_a_bot_toml_may_rename_its_own_entry_and_take_no_other_name():
    run = Runs()
    assert run(("file:ann", "ann", "pike"), ("file:bob", "bob", "")) == ["pike", "bob"]
    assert run(("file:bob", "bob", "pike"), ("file:cy", "cy", "PIKE")) == ["bob", "cy"]
    assert run(("file:ann", "ann", "carp")) == ["carp"]
    assert run(("file:dee", "dee", "pike")) == ["dee"]
    assert run(("file:ann", "ann", None)) == ["carp"]
    assert run(("file:ann", "ann", "pike")) == ["pike"]


def test_an_entry_that_comes_in_another_form_is_the_same_entrant():
    run = Runs()
    assert run(("file:ann", "ann", ""), ("file:ann.py", "ann", ""), reserved=["bob"]) == ["ann", "ann-2"]
    assert run(("file:ann.py", "ann", ""), ("file:bob.py", "bob", ""), reserved=["bob"]) == ["ann-2", "bob-2"]
    assert run(("file:bob.tar.gz", "bob", "")) == run(("file:bob", "bob", "")) == ["bob-2"]
