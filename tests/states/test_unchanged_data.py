"""Large data that is the same from call to call is not pickled again, yet any change is seen."""

from collections import defaultdict

import pytest

import fewest
from fewest.states.reuse import unchanged

SIZE = 400


def edges_from(node):
    return [((node * k + 1) % SIZE, 300 + k) for k in (1, 2, 3)]


def as_defaultdict():
    return defaultdict(list, {node: edges_from(node) for node in range(SIZE)})


GRAPHS = {
    "lists": lambda: [edges_from(node) for node in range(SIZE)],
    "dict": lambda: dict(as_defaultdict()),
    "defaultdict": as_defaultdict,
}


def replace_an_edge(graph):
    graph[0][0] = (399, 1)


def move_an_edge_to_the_next_row(graph):
    graph[1].insert(0, graph[0].pop())


def swap_rows(graph):
    graph[0], graph[7] = graph[7], graph[0]


def change_a_type(graph):
    graph[0][0] = graph[0][0][0], float(graph[0][0][1])


def renew_a_row(graph):
    graph[0] = None  # so that the next list may get its address
    graph[0] = [(5, 1), (6, 1), (7, 1)]


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("lists", replace_an_edge),
        ("lists", move_an_edge_to_the_next_row),
        ("dict", swap_rows),
        ("dict", change_a_type),
        ("defaultdict", renew_a_row),
    ],
)
def test_a_change_is_seen(kind, change, monkeypatch):
    graph, verdicts, matches = GRAPHS[kind](), [], unchanged._Listing.matches
    monkeypatch.setattr(
        unchanged._Listing, "matches", lambda *it: verdicts.append(matches(*it)) or verdicts[-1]
    )

    def check():
        native, python = (
            fewest.distances(0, lambda node: graph[node], weighted=True, engine=engine)
            for engine in ("native", "python")
        )
        assert dict(native) == dict(python)

    for _ in range(5):
        check()
    assert verdicts[-2:] == [True, True]
    verdicts.clear()
    change(graph)
    check()
    assert verdicts[0] is False


@pytest.mark.parametrize("data", [[([],)], [object()], [defaultdict(lambda: 0)], [bytearray()]])
def test_data_that_could_change_unseen_is_not_listed(data):
    with pytest.raises(ValueError):
        unchanged._Listing(data)


def test_one_list_in_two_places_is_not_two_equal_lists():
    edge = 1, 2
    row = [edge]
    apart, shared = unchanged._Listing([[row, [edge]]]), unchanged._Listing([[row, row]])
    assert apart.matches([[[edge], [edge]]])
    assert not apart.matches([[row, row]])
    assert not shared.matches([[row, [edge]]])
