"""
Homework 6: frogs (F) and toads (T) on a row of lily pads have to swap ends.
They can slide to an empty pad or jump over one animal, forwards or backwards.
"""

START = "FFFFFFF_TTTTTT"
GOAL = "TTTTTT_FFFFFFF"


def swap(text, a, b):
    letters = list(text)
    temp = letters[a]
    letters[a] = letters[b]
    letters[b] = temp
    result = ""
    for letter in letters:
        result = result + letter
    return result


def moves(state):
    gap = state.find("_")
    nextStates = []
    if gap > 0:
        nextStates.append(swap(state, gap, gap - 1))
    if gap > 1:
        nextStates.append(swap(state, gap, gap - 2))
    if gap < len(state) - 1:
        nextStates.append(swap(state, gap, gap + 1))
    if gap < len(state) - 2:
        nextStates.append(swap(state, gap, gap + 2))
    return nextStates
