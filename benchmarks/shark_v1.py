"""Shark's version 1, as a bot for the commands: fishpond duel shark benchmarks/shark_v1.py"""

from fishpond_bots.go_fish.house.shark.bot import SharkVersion1

choose = SharkVersion1
