"""Pairs boxes by the overlap of their exact outlines."""

from sprites import CLASSES, Box


def box_of(row: dict[str, str]) -> Box:
    """From a row of detections.csv."""
    x, y, width, height, angle = (float(row[name]) for name in ("x", "y", "width", "height", "angle_rad"))
    return Box(CLASSES.index(row["label"]), x, y, width, height, angle)


def iou(a: Box, b: Box) -> float:
    """Clips one outline by each edge of the other."""
    if max(abs(a.x - b.x), abs(a.y - b.y)) > (a.length + a.width + b.length + b.width) / 2:
        return 0
    shared, window = ([complex(x - a.x, y - a.y) for x, y in box.corners().tolist()] for box in (a, b))
    for start, end in edges(window):
        clipped = []
        for p, q in edges(shared):
            inside_p, inside_q = cross(end - start, p - start), cross(end - start, q - start)
            if inside_p >= 0:
                clipped.append(p)
            if inside_p * inside_q < 0:
                clipped.append(p + (q - p) * inside_p / (inside_p - inside_q))
        shared = clipped
    area = sum(cross(p, q) for p, q in edges(shared)) / 2
    return area / (a.length * a.width + b.length * b.width - area)


def edges(corners: list[complex]) -> list[tuple[complex, complex]]:
    return list(zip(corners, corners[1:] + corners[:1], strict=True))


def cross(a: complex, b: complex) -> float:
    return (a.conjugate() * b).imag


def pair(found: list[Box], wanted: list[Box], min_iou: float, by_class: bool) -> list[tuple[Box, Box]]:
    """One to one, best overlaps first."""
    candidates = [
        (overlap, i, j)
        for i, a in enumerate(found)
        for j, b in enumerate(wanted)
        if (a.kind == b.kind or not by_class) and (overlap := iou(a, b)) >= min_iou
    ]
    partners: dict[int, int] = {}
    for _, i, j in sorted(candidates, reverse=True):
        if i not in partners and j not in partners.values():
            partners[i] = j
    return [(found[i], wanted[j]) for i, j in partners.items()]
