"""Shortest walk that visits every room of a museum, starting at 0; revisits are allowed."""

graph = [[1, 4, 7], [0, 2, 9], [1, 3, 12], [2, 4, 13], [0, 3, 5], [4, 6, 10], [5, 7, 14],
         [0, 6, 8], [7, 9, 15], [1, 8, 11], [5], [9, 12], [2, 11], [3], [6, 15], [8, 14]]
FULL = (1 << len(graph)) - 1

START = (0, 1)


def moves(state):
    node, mask = state
    return [(nei, mask | 1 << nei) for nei in graph[node]]


def is_goal(state):
    return state[1] == FULL
