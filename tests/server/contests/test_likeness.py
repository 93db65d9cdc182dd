from itertools import islice
from random import Random

from fishpond_bots.kit.games import load_game
from fishpond_server.contests.likeness import compare, questions

ASKED = list(islice(questions(load_game("go-fish"), 3), 200))


def own(seed):
    dice = Random(seed)
    return [dice.randrange(len(each.legal)) for each in ASKED]


def test_every_turn_has_a_choice_and_they_come_from_all_over_the_match():
    assert all(len(each.legal) > 1 for each in ASKED) and {each.seat for each in ASKED} == {0, 1, 2}
    assert min(len(each.opening) for each in ASKED) < 3 and max(len(each.opening) for each in ASKED) > 50


def test_good_play_is_no_likeness_but_the_same_mistakes_are():
    answers = {f"good-{bot}": own(0)[:160] + own(bot)[160:] for bot in range(1, 11)}
    found = compare(ASKED, answers | {"copy": answers["good-1"]}, [*answers, "copy"])
    assert {name: list(others) for name, others in found.items() if others} == {
        "good-1": ["copy"],
        "copy": ["good-1"],
    }
    assert 30 <= found["copy"]["good-1"]["same"] == found["copy"]["good-1"]["turns"] <= 40


def test_many_copies_do_not_make_their_moves_usual():
    answers = {f"copy-{bot}": own(1) for bot in range(20)} | {"ann": own(2)}
    found = compare(ASKED, answers, answers)
    assert len(found["copy-0"]) == 19 and not found["ann"]


def test_turns_that_both_failed_at_are_not_agreement():
    answers = {"ann": own(1)[:20] + [-1] * 180, "bob": own(1)[:20] + [-1] * 180}
    assert compare(ASKED, answers, answers) == {"ann": {}, "bob": {}}
