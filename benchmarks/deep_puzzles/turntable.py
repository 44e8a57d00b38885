"""A train of 14 wagons, as enum members. A turntable reverses 2 to 5 in a row, at 1 for each."""

from enum import Enum

WEIGHTED = True

Wagon = Enum("Wagon", list("ABCDEFGHIJKLMN"))
GOAL = tuple(Wagon)
START = tuple(Wagon[name] for name in "FKBNHAEMJCGIDL")


def moves(train):
    result = []
    for length in range(2, 6):
        for first in range(len(train) - length + 1):
            wagons = list(train)
            wagons[first : first + length] = reversed(wagons[first : first + length])
            result.append((tuple(wagons), length))
    return result
