"""Format 1 as docs/large-runs.md states it, with none of fewest's code. Built-in types only."""

import hashlib
import json
import struct

import xxhash

TYPES = {"int": int, "bool": bool, "str": "".join, "tuple": tuple, "frozenset": frozenset}


def runs(folder):
    """The states of each run of a workdir."""
    manifest = json.loads((folder / "fewest.json").read_text())
    checksum = manifest.pop("checksum")
    text = json.dumps(manifest, sort_keys=True, separators=(",", ":"))
    assert checksum == hashlib.sha256(text.encode()).hexdigest()
    layout = manifest["layout"]
    words = max(1, -(-width(layout) // 64))
    for run in manifest["runs"]:
        yield [state(code, layout) for label in run for code in codes(folder, label, words)]


def codes(folder, label, words):
    data, seed = (folder / label["name"]).read_bytes(), int(label["name"][-23:-7], 16)

    def block(offset, size):
        content, check = data[offset : offset + size], data[offset + size : offset + size + 8]
        assert check == xxhash.xxh3_64_intdigest(content, (seed + offset) % 2**64).to_bytes(
            8, "big"
        )
        return content

    size, full = 8 * words, 32768 // words
    index = block(label["size"] - 8 - 32 * label["pieces"], 32 * label["pieces"])
    for low, high, offset, states in struct.iter_unpack("<4Q", index):
        for done in range(0, states, full):
            content = block(offset, size * min(full, states - done))
            offset += len(content) + 8
            for at in range(0, len(content), size):
                code = int.from_bytes(content[at : at + size], "little")
                assert label["low"] <= low <= place(code, words) < high <= label["high"]
                yield code


def place(code, words):
    mixed = 0
    for word in struct.unpack(f"<{words}Q", code.to_bytes(8 * words, "little")):
        mixed = (mixed ^ word) * 0x9E3779B97F4A7C15 % 2**64
        mixed ^= mixed >> 32
    return mixed * 0x2545F4914F6CDD1D % 2**64 >> 2


def count(shape):
    match shape["shape"]:
        case "integer":
            return shape["high"] - shape["low"] + 1
        case "symbol":
            return len(shape["options"])
        case "union":
            return sum(map(count, shape["parts"]))
    return 2 ** width(shape)


def width(shape):
    match shape["shape"]:
        case "float":
            return 64
        case "record":
            return sum(map(width, shape["parts"]))
        case "sequence" | "sorted":
            lengths = (shape["high"] - shape["low"]).bit_length()
            return shape["high"] * width(shape["parts"][0]) + lengths
        case "bitset":
            return count(shape["parts"][0])
    return max(0, count(shape) - 1).bit_length()


def state(code, shape):
    parts = shape.get("parts")
    match shape["shape"]:
        case "integer":
            return TYPES[shape["type"]](shape["low"] + code)
        case "float":
            return struct.unpack("<d", code.to_bytes(8, "little"))[0]
        case "symbol":
            return shape["options"][code]
        case "union":
            for part in parts:
                if code < count(part):
                    return state(code, part)
                code -= count(part)
        case "bitset":
            return frozenset(state(bit, parts[0]) for bit in range(width(shape)) if code >> bit & 1)
        case "sequence" | "sorted":
            parts = parts * (shape["low"] + (code >> shape["high"] * width(parts[0])))
    items, own = [], []
    for part in parts:
        own.append(code % 2 ** width(part))
        items.append(state(own[-1], part))
        code >>= width(part)
    assert shape["shape"] != "sorted" or own == sorted(own)
    return TYPES[shape["type"]](items)
