"""Right for Baekjoon 9019. It tries the commands in the order R, L, S, D."""

from collections import deque

queue, seen, commands = deque(), set(), {}
for _ in range(int(input())):
    a, b = map(int, input().split())
    queue.clear()
    seen.clear()
    seen.add(a)
    commands[a] = ""
    queue.append(a)
    while (n := queue.popleft()) != b:
        digits = f"{n:04}"
        for command, m in (
            ("R", int(digits[-1] + digits[:-1])),
            ("L", int(digits[1:] + digits[0])),
            ("S", n - 1 if n else 9999),
            ("D", 2 * n % 10000),
        ):
            if m < 10000 and m not in seen:
                seen.add(m)
                commands[m] = commands[n] + command
                queue.append(m)
    print(commands[b])
