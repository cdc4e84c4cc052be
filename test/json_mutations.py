"""For fuzzing the readers of JSON."""

import copy
import random

ODD = [None, True, "1", "\ud800", [], {}, [[]], 0, -1, 1.5, 1e-300, 30_000, 1e11, 1e300, 10**400, float("nan")]


def places(content, path=()):
    """The path to every value."""
    children = content.items() if isinstance(content, dict) else enumerate(content) if isinstance(content, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


def changed(content, path, value):
    """A copy with another value at `path`, or with none there if `value` is `...`."""
    parent = content = copy.deepcopy(content)
    for key in path[:-1]:
        parent = parent[key]
    if value is ...:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return content


def mutations(content, count):
    """Always the same ones. Long lists get no more of them than single fields do."""
    chance, by_field = random.Random(0), {}
    for path in places(content):
        by_field.setdefault(tuple(key for key in path if isinstance(key, str)), []).append(path)
    for _ in range(count):
        yield changed(content, chance.choice(chance.choice(list(by_field.values()))), chance.choice([*ODD, ...]))
