"""Drive from Ashby to Lowick spending the least on fuel. Every town has its own price."""
from collections import defaultdict

TANK = 450
prices = dict(Ashby=9, Brill=6, Corfe=11, Dent=4, Eyam=8, Frome=13, Goole=5,
              Hythe=10, Ilam=7, Jarrow=12, Kelso=3, Lowick=9)
roads = """Ashby Brill 120;Ashby Corfe 85;Brill Dent 210;Corfe Dent 260;Corfe Eyam 145
Dent Frome 190;Eyam Frome 230;Eyam Goole 305;Frome Hythe 160;Goole Hythe 115
Goole Ilam 275;Hythe Jarrow 240;Ilam Kelso 95;Jarrow Lowick 180;Kelso Lowick 340"""

graph = defaultdict(list)
for road in roads.replace("\n", ";").split(";"):
    a, b, miles = road.split()
    graph[a].append((b, int(miles)))
    graph[b].append((a, int(miles)))

WEIGHTED = True
START = ("Ashby", 0)


def moves(state):
    town, fuel = state
    options = []
    if fuel < TANK:
        # buy enough for one more mile
        options.append(((town, fuel + 1), prices[town]))
    for other, distance in graph[town]:
        if distance <= fuel:
            options.append(((other, fuel - distance), 0))
    return options


def is_goal(state):
    return state[0] == "Lowick"
