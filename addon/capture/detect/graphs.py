"""Cutting a part out of a LiteRT model, so that one file serves as several networks."""

import struct
from collections.abc import Sequence

# Fields of LiteRT's schema.
_SUBGRAPHS, _GRAPH_INPUTS, _GRAPH_OUTPUTS, _OPERATORS, _OPERATOR_INPUTS, _OPERATOR_OUTPUTS = 2, 1, 2, 3, 1, 2


def pruned(model: bytes, outputs: Sequence[int], inputs: Sequence[int] = ()) -> bytes:
    """The model with these tensors as its outputs, and as its inputs if any are given, and only the operators between.

    In FlatBuffers a list is its length and then its items, and a reference is a distance in bytes from itself.
    """
    content = bytearray(model + bytes(-len(model) % 4))

    def read(place: int, kind: str = "i") -> int:
        return int(struct.unpack_from(f"<{kind}", content, place)[0])

    def follow(place: int) -> int:
        return place + read(place)

    def field(table: int, number: int) -> int:
        return table + read(table - read(table) + 4 + 2 * number, "H")

    def items(table: int, number: int) -> range:
        start = follow(field(table, number))
        return range(start + 4, start + 4 + 4 * read(start), 4)

    graph = follow(items(follow(0), _SUBGRAPHS)[0])
    slots, needed, kept = items(graph, _OPERATORS), set(outputs), list[int]()
    for operator in map(follow, reversed(slots)):
        if needed.intersection(map(read, items(operator, _OPERATOR_OUTPUTS))):
            needed.update(set(map(read, items(operator, _OPERATOR_INPUTS))).difference(inputs))
            kept.insert(0, operator)
    references = [operator - slot for operator, slot in zip(kept, slots, strict=False)]
    struct.pack_into(f"<{1 + len(kept)}i", content, slots[0] - 4, len(kept), *references)
    for number, tensors in ((_GRAPH_OUTPUTS, outputs), (_GRAPH_INPUTS, inputs)):
        if tensors:
            struct.pack_into("<i", content, field(graph, number), len(content) - field(graph, number))
            content += struct.pack(f"<{1 + len(tensors)}i", len(tensors), *tensors)
    return bytes(content)
