"""Shunt six wagons between three short sidings until the long one holds 1-2-3-4.

The engine has room for three wagons behind it. A move couples or drops one or more.
"""

ENGINE_ROOM = 3
SIDING_ROOM = (4, 2, 2)

START = "|3x14|2x|"  # engine, then each siding from the points end; x is any spare wagon


def moves(yard):
    train, *sidings = yard.split("|")
    for n, room in enumerate(SIDING_ROOM):
        coupled = train + sidings[n]
        for cut in range(min(ENGINE_ROOM, len(coupled)) + 1):
            if cut == len(train) or len(coupled) - cut > room:
                continue
            after = sidings.copy()
            after[n] = coupled[cut:]
            yield "|".join([coupled[:cut], *after])


def is_goal(yard):
    return yard.split("|")[1] == "1234"
