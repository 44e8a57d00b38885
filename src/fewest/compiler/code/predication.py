from typing import Any


def remove_branches(function: Any, tick: Any) -> None:
    pass
