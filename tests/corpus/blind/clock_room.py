"""Escape room prop: each lever advances some of seven clocks by 3 hours. Set all to 12."""

import json

PROP = json.loads("""{
    "clocks": [3, 9, 12, 6, 6, 3, 9],
    "levers": {"brass": [0, 1, 3], "iron": [1, 2], "oak": [2, 4, 5], "bone": [3, 6],
               "glass": [4, 5, 6], "jade": [5, 6], "tin": [6]}
}""")

START = bytes(PROP["clocks"])
GOAL = bytes([12]) * len(START)


def pull(clocks, lever):
    faces = bytearray(clocks)
    for index in PROP["levers"][lever]:
        faces[index] = faces[index] % 12 + 3
    return bytes(faces)


def moves(clocks):
    return (pull(clocks, lever) for lever in PROP["levers"])
