"""Turn a four-wheel bike lock one notch at a time to its code, never showing a jam code."""
from typing import List

deadends = {"3816", "3818", "3807", "3827", "3717", "3917", "2817", "1000", "0900"}
START = "0000"
GOAL = "3817"


class Solution:
    def neighbors(self, code: str) -> List[str]:
        res = []
        for i in range(4):
            for d in (-1, 1):
                nxt = code[:i] + str((int(code[i]) + d) % 10) + code[i + 1:]
                if nxt not in deadends:
                    res.append(nxt)
        return res


moves = Solution().neighbors
