"""Draws calls a second as bars, for docs/reference/benchmarks.md."""

ROW, LEFT, LONGEST = 26, 190, 440
STYLE = """text { font: 13px system-ui, sans-serif; fill: #1c2128 }
.page { fill: #fff } .ours { fill: #2f55c8 } .peer { fill: #aab2bd }
@media (prefers-color-scheme: dark) {
  text { fill: #e2e5ea } .page { fill: #15171b } .ours { fill: #93afff } .peer { fill: #59626e }
}"""


def chart(rates):
    height = ROW * len(rates) + 50
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {height}" width="720">',
        f'<style>{STYLE}</style><rect class="page" width="720" height="{height}" rx="6"/>',
        f'<text x="{LEFT}" y="24" font-weight="600">Calls a second, on one core</text>',
    ]
    for row, (name, rate) in enumerate(sorted(rates.items(), key=lambda pair: -pair[1])):
        top, width = 38 + row * ROW, round(LONGEST * rate / max(rates.values()))
        kind = "ours" if name.startswith("wsserver") else "peer"
        parts += [
            f'<text x="{LEFT - 10}" y="{top + 14}" text-anchor="end">{name}</text>',
            f'<rect class="{kind}" x="{LEFT}" y="{top}" width="{width}" height="18" rx="2"/>',
            f'<text x="{LEFT + width + 8}" y="{top + 14}">{round(rate, -2):,.0f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
