"""The search loops that people write by hand. `python plain.py RULES` prints cost and seconds."""

import heapq
import runpy
import sys
import time
from collections import deque


def breadth_first(start, moves, goal, is_goal):
    distance, queue = {start: 0}, deque([start])
    while queue:
        state = queue.popleft()
        cost = distance[state]
        if is_goal(state) if is_goal else state == goal:
            return cost
        for child in moves(state):
            if child not in distance:
                distance[child] = cost + 1
                queue.append(child)
    return None


def dijkstra(start, moves, goal, is_goal):
    distance, heap, pushes = {start: 0}, [(0, 0, start)], 0
    while heap:
        cost, _, state = heapq.heappop(heap)
        if cost > distance[state]:
            continue
        if is_goal(state) if is_goal else state == goal:
            return cost
        for child, step in moves(state):
            if cost + step < distance.get(child, float("inf")):
                distance[child] = cost + step
                pushes += 1
                heapq.heappush(heap, (cost + step, pushes, child))
    return None


if __name__ == "__main__":
    rules = runpy.run_path(sys.argv[1])
    search = dijkstra if rules.get("WEIGHTED") else breadth_first
    started = time.perf_counter()
    cost = search(rules["START"], rules["moves"], rules.get("GOAL"), rules.get("is_goal"))
    print(cost, time.perf_counter() - started)
