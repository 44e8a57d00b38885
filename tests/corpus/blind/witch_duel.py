"""Beat the troll while spending the least mana. Some spells linger for several turns."""
import dataclasses

WEIGHTED = True
SPELLS = {"spark": 50, "leech": 70, "ward": 110, "venom": 170, "trance": 230}
TROLL_DAMAGE = 9


@dataclasses.dataclass(unsafe_hash=True)
class Duel:
    hp: int = 54
    mana: int = 500
    troll: int = 60
    ward: int = 0
    venom: int = 0
    trance: int = 0

    def tick(self):
        if self.venom:
            self.troll -= 3
        if self.trance:
            self.mana += 100
        for timer in ("ward", "venom", "trance"):
            setattr(self, timer, max(0, getattr(self, timer) - 1))

    def cast(self, spell):
        self.mana -= SPELLS[spell]
        match spell:
            case "spark":
                self.troll -= 4
            case "leech":
                self.troll -= 2
                self.hp += 2
            case "ward":
                self.ward = 6
            case "venom":
                self.venom = 6
            case "trance":
                self.trance = 5


START = Duel()


def is_goal(state):
    return state.troll <= 0


def moves(state):
    if is_goal(state):
        return
    for spell, price in SPELLS.items():
        if price > state.mana or getattr(state, spell, 0):
            continue
        duel = dataclasses.replace(state)
        duel.cast(spell)
        duel.tick()
        if duel.troll > 0:
            duel.hp -= TROLL_DAMAGE - (6 if duel.ward else 0)
            duel.tick()
        if duel.hp > 0:
            yield duel, price
