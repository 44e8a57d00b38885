"""A toy car obeys A (advance, then double speed) and R (reverse at speed 1). Reach the flag."""

target = 733
START = (0, 1)  # position, speed


def moves(state: tuple[int, int]):
    pos, speed = state
    if 0 <= (ahead := pos + speed) <= 2 * target:
        yield ahead, speed * 2
    yield pos, -1 if speed > 0 else 1


def is_goal(state: tuple[int, int]) -> bool:
    return state[0] == target
