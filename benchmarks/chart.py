"""Draw the README's chart from what `run.py large --save FILE` measured.

python benchmarks/chart.py FILE docs/images/speed.svg
"""

import json
import sys
from pathlib import Path

from run import ALL, ONE, TUNED

BARS = {
    ALL: ("fewest, all cores", "#1a7f5a"),
    ONE: ("fewest, one thread", "#7cc7a8"),
    TUNED: ("hand-tuned C++, one thread", "#8c959f"),
}
PANELS = {"seconds": ("Time", "{:.1f} s"), "megabytes": ("Peak memory", "{:,.0f} MB")}
WIDTH, LEFT, TOP, PANEL, LONGEST, BAR, GROUP = 800, 160, 72, 315, 235, 16, 68


def text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'


def box(x, y, width, height, colour):
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def shapes(results):
    for place, (label, colour) in enumerate(BARS.values()):
        yield box(LEFT + 170 * place, 16, 12, 12, colour)
        yield text(LEFT + 170 * place + 18, 27, label)
    for column, (title, _) in enumerate(PANELS.values()):
        yield text(LEFT + PANEL * column, TOP - 12, title, 'font-weight="bold"')
    for row, (workload, result) in enumerate(results.items()):
        top = TOP + GROUP * row
        yield text(16, top + 22, workload.replace("_", " "), 'font-weight="bold"')
        yield text(16, top + 39, f"{result['states'] / 1e6:.0f} million states", 'fill="#57606a"')
        for column, (unit, (_, form)) in enumerate(PANELS.items()):
            values = [result["runners"][runner][unit] for runner in BARS]
            for place, (value, (_, colour)) in enumerate(zip(values, BARS.values(), strict=True)):
                x, y = LEFT + PANEL * column, top + (BAR + 2) * place
                length = LONGEST * value / max(values)
                yield box(x, y, length, BAR, colour)
                yield text(x + length + 6, y + 13, form.format(value))
    note = "Whole process, warm cache. Shorter is better; each group of bars has its own scale."
    yield text(LEFT, TOP + GROUP * len(results) + 6, note, 'fill="#57606a"')


def chart(results):
    height = TOP + GROUP * len(results) + 20
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328" role="img">',
        "<title>Time and memory of fewest and of hand-tuned C++ on four puzzles</title>",
        box(0, 0, WIDTH, height, "#fff"),
        *shapes(results),
        "</svg>\n",
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    figures, image = map(Path, sys.argv[1:])
    image.write_text(chart(json.loads(figures.read_text("utf-8"))["large"]), encoding="utf-8")
