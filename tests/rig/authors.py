"""An author who plays versions of one bot against `random`, with no store and no cards."""

from fishpond_bots.arrays import np
from fishpond_server.ratings.standings import Ladder
from fishpond_server.store import Bot, LadderCounts
from fishpond_server.store.tallies import Pairs, Results


class Author:
    def __init__(self, seed):
        self.chosen = None
        self._dice = np.random.default_rng(seed)
        # By version, in the order of their arrival: wins and losses.
        self._results = {}

    def play(self, version, matches, elo=0):
        """`elo` is its true lead over `random`."""
        wins = int(self._dice.binomial(matches, 1 / (1 + 10 ** (-elo / 400))))
        before = self._results.get(version, (0, 0))
        self._results[version] = before[0] + wins, before[1] + matches - wins

    def matches(self, version):
        return sum(self._results[version])

    def lead(self, version):
        return self._results[version][0] - self._results[version][1]

    def choose_best(self):
        """Make the name's row whichever of its luckiest versions the leaderboard would rate highest."""

        def rating(version):
            self.chosen = version
            return next(row.rating for row in self.ladder().leaderboard if row.name == "author")

        placed = [version for version in self._results if self.matches(version) >= 100]
        tried = {
            version
            for power in (0.5, 1)
            for version in sorted(placed, key=lambda each: self.lead(each) / self.matches(each) ** power)[-2:]
        }
        self.chosen = max(tried, key=rating, default=None)

    def ladder(self):
        total = sum(map(self.matches, self._results))
        # `random` has played others too, so that a place takes the full number of matches.
        bots, pairs = [Bot(1, "go-fish", 2, "random", "1", total=Results(total + 500))], Pairs()
        for number, (version, (wins, losses)) in enumerate(self._results.items(), 2):
            bot = Bot(number, "go-fish", 2, "author", str(version), total=Results(wins + losses, wins))
            bot.last_rated = version == self.chosen, number
            bots.append(bot)
            pairs.add([(1, number, losses, 0, wins)])
        return Ladder(LadderCounts("go-fish", 2, total, bots, pairs))
