"""Right for blank swap."""

for _ in range(int(input())):
    start, goal = input(), input()
    seen, layer, depth = {start}, [start], 0
    while layer and goal not in seen:
        depth, previous, layer = depth + 1, layer, []
        for row in previous:
            i = row.index("_")
            for j in (i - 1, i + 1, i - 2, i + 2):
                if 0 <= j < len(row) and (abs(i - j) == 1 or row[j] != row[(i + j) // 2]):
                    cells = list(row)
                    cells[i], cells[j] = cells[j], cells[i]
                    if (child := "".join(cells)) not in seen:
                        seen.add(child)
                        layer.append(child)
    print(depth if goal in seen else -1)
