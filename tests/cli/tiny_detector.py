"""Writes ONNX files by hand: a detector with YOLO11's layouts that finds the vehicles in footage.py's clips.

Red is a car and blue a truck. Each cell of a grid takes the moments of the colour in a window round it, which
give a box. It sees best where a car is 12 pixels long.
"""

import struct

SIDE, WINDOW, STRIDE = 256, 20, 4
FLOAT, INT64, FLOAT16 = 1, 7, 10
NAMES = "{0: 'car', 1: 'truck'}"


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protocol Buffers' encoding of (field number, value) pairs."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            value = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(value)) + value
    return encoded


def value_info(name, element, shape):
    sizes = message(*((1, message((2 if isinstance(size, str) else 1, size))) for size in shape))
    return message((1, name), (2, message((1, message((1, element), (2, sizes))))))


class Graph:
    def __init__(self):
        self.fields = []

    def constant(self, values, shape=(), element=FLOAT):
        name = f"v{len(self.fields)}"
        raw = struct.pack(f"<{len(values)}{'f' if element == FLOAT else 'q'}", *values)
        self.fields.append((5, message(*((1, size) for size in shape), (2, element), (8, name), (9, raw))))
        return name

    def integers(self, *values):
        return self.constant(values, [len(values)], INT64)

    def __call__(self, operator, *inputs, outputs=1, **attributes):
        """Adds a node. A number among the inputs becomes a constant."""
        inputs = [name if isinstance(name, str) else self.constant([name]) for name in inputs]
        names = [f"v{len(self.fields)}_{i}" for i in range(outputs)]
        node = [*((1, name) for name in inputs), *((2, name) for name in names), (4, operator)]
        for key, value in attributes.items():
            typed = [(3, value), (20, 2)] if isinstance(value, int) else [*((8, v) for v in value), (20, 7)]
            node.append((5, message((1, key), *typed)))
        self.fields.append((1, message(*node)))
        return names if outputs > 1 else names[0]

    def save(self, path, input_shape, output, output_rank, metadata, element=FLOAT):
        ends = [
            (11, value_info("images", element, input_shape)),
            (12, value_info(output, element, [f"n{i}" for i in range(output_rank)])),
        ]
        entries = [(14, message((1, key), (2, value))) for key, value in metadata.items() if value]
        graph = message(*self.fields, (2, "tiny"), *ends)
        path.write_bytes(message((1, 8), (8, message((2, 13))), (7, graph), *entries))
        return path


def window_sums(g, mask, *weights):
    offsets = [i - (WINDOW - 1) / 2 for i in range(WINDOW)]
    kernel = [weight(x, y) for weight in weights for y in offsets for x in offsets]
    kernel = g.constant(kernel, [len(weights), 1, WINDOW, WINDOW])
    sums = g("Conv", mask, kernel, strides=[STRIDE] * 2, pads=[(WINDOW - STRIDE) // 2] * 4)
    return g("Split", sums, axis=1, outputs=len(weights))


def boxes(g, pixels, oriented):
    """Rows of centre x and y, width, height, the two scores and any angle."""
    weights = g.constant([4, -4, 0, 0, -4, 4], [2, 3, 1, 1])
    colours = g("Clip", g("Conv", pixels, weights, g.constant([-0.8, -0.8], [2])), 0, 1)
    mask = g("ReduceSum", colours, g.integers(1))
    powers = [(0, 0), (1, 0), (0, 1), (2, 0), (0, 2), (1, 1)]
    mass, *sums = window_sums(g, mask, *(lambda x, y, p=p, q=q: x**p * y**q for p, q in powers))
    dx, dy, xx, yy, xy = (g("Div", total, g("Add", mass, 0.001)) for total in sums)
    dx2, dy2 = g("Mul", dx, dx), g("Mul", dy, dy)
    xx, yy, xy = g("Sub", xx, dx2), g("Sub", yy, dy2), g("Sub", xy, g("Mul", dx, dy))
    # The area of a rectangle with these moments: more than the mass if the window holds two vehicles.
    extent = g("Mul", g("Sqrt", g("Relu", g("Sub", g("Mul", xx, yy), g("Mul", xy, xy)))), 12)
    angle = []
    if oriented:
        mean, gap = g("Div", g("Add", xx, yy), 2), g("Add", g("Div", g("Sub", xx, yy), 2), 0.0001)
        twice = g("Atan", g("Div", xy, gap))
        spread = g("Div", gap, g("Cos", twice))
        xx, yy, angle = g("Add", mean, spread), g("Sub", mean, spread), [g("Div", twice, 2)]
    steps = g("Add", g("Mul", mass, 0), STRIDE)
    centre = [
        g("Add", g("Sub", g("CumSum", steps, g.constant([axis], element=INT64)), STRIDE / 2), offset)
        for axis, offset in ((3, dx), (2, dy))
    ]
    size = [g("Sqrt", g("Add", g("Mul", g("Relu", variance), 12), 1)) for variance in (xx, yy)]
    centred = g("Relu", g("Sub", 0.95, g("Div", g("Add", dx2, dy2), 60)))
    alone = g("Clip", g("Sub", 4, g("Div", extent, g("Add", g("Mul", mass, 0.4), 0.001))), 0, 1)
    sized = g("Clip", g("Min", g("Div", mass, 60), g("Sub", 5, g("Div", mass, 40))), 0, 1)
    sureness = g("Mul", g("Mul", centred, alone), sized)
    cell = g("AveragePool", colours, kernel_shape=[STRIDE] * 2, strides=[STRIDE] * 2)
    scores = g("Mul", g("Clip", g("Mul", cell, 2), 0, 1), sureness)
    rows = g("Concat", *centre, *size, scores, *angle, axis=1)
    return g("Reshape", rows, g.integers(1, 6 + oriented, -1))


def end_to_end(g, rows):
    """[1, 300, 6]: two corners, the score and the class."""
    centre, size, scores = g("Split", rows, axis=1, outputs=3)
    score, half = g("ReduceMax", scores, axes=[1]), g("Div", size, 2)
    label = g("Cast", g("ArgMax", scores, axis=1), to=FLOAT)
    rows = g("Concat", g("Sub", centre, half), g("Add", centre, half), score, label, axis=1)
    _, best = g("TopK", g("Reshape", score, g.integers(-1)), g.integers(300), outputs=2)
    return g("Transpose", g("Gather", rows, best, axis=2), perm=[0, 2, 1])


def make_detector(path, layout="plain", side=SIDE, dynamic=False, half=False, names=NAMES):
    """Writes the detector and returns `path`. `layout` is plain, oriented or end_to_end."""
    g = Graph()
    output = boxes(g, g("Cast", "images", to=FLOAT), layout == "oriented")
    if layout == "end_to_end":
        output = end_to_end(g, output)
    element = FLOAT16 if half else FLOAT
    task = "obb" if layout == "oriented" else "detect"
    metadata = {"names": names, "task": names and task, "imgsz": f"[{side}, {side}]", "stride": "32"}
    shape = ["batch", 3, "height", "width"] if dynamic else [1, 3, side, side]
    return g.save(path, shape, g("Cast", output, to=element), 3, metadata, element)


def make_constant(path, shape, values, input_shape=(1, 3, 64, 64), **metadata):
    """Writes a model whose output is always `values`, and returns `path`."""
    g = Graph()
    nothing = g("Mul", g("ReduceMean", "images", keepdims=0), 0)
    return g.save(path, input_shape, g("Add", g.constant(values, shape), nothing), len(shape), metadata)
