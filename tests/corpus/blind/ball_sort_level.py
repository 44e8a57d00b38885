"""Ball sort, level 14: move top balls on to a matching colour or into an empty tube."""

CONFIG = {
    "height": 4,
    "tubes": ["RGBY", "GPRO", "BOYP", "YBGR", "OPOG", "PYRB", "", ""],
}


class Rack:
    """The order of the tubes makes no difference, so they are stored sorted."""

    def __init__(self, tubes):
        self.tubes = tuple(sorted(tubes))

    def __eq__(self, other):
        return isinstance(other, Rack) and self.tubes == other.tubes

    def __hash__(self):
        return hash(self.tubes)

    def __repr__(self):
        return "Rack(%r)" % (self.tubes,)

    def successors(self):
        for i, src in enumerate(self.tubes):
            if not src:
                continue
            for j, dst in enumerate(self.tubes):
                if i == j or len(dst) == CONFIG["height"]:
                    continue
                if dst == "" or dst.endswith(src[-1]):
                    tubes = list(self.tubes)
                    tubes[i] = src[:-1]
                    tubes[j] += src[-1]
                    yield Rack(tubes)

    def solved(self):
        return all(t == t[:1] * CONFIG["height"] for t in self.tubes)


START = Rack(CONFIG["tubes"])
moves = Rack.successors
is_goal = Rack.solved
