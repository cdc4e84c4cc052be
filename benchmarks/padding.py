"""Stand-ins that fill a library as learnt targets would, in a fortieth of the time.

Each has a learnt donor's template and as many features. A feature keeps its visual word, so the index's lists are as
uneven as real ones, but differs from the word in a new direction and lies elsewhere. So none looks like its donor.
Only the cache holds that: their files have no picture to learn from.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mitd_ros import Library
from mitd_ros.enrollment.sources import View
from mitd_ros.library.cache import Cache
from mitd_ros.library.store import Store, pack
from mitd_ros.library.target import Target
from mitd_ros.vision.features.descriptors import LENGTH
from mitd_ros.vision.retrieval.vocabulary import Vocabulary

_BLANK = (View(np.zeros((8, 8), np.uint8), (8, 8)),)


def pad(library: Library, donors: Library, numbers: Iterable[int], names: Sequence[str] = ()) -> None:
    """Write the stand-ins of these numbers, unless they are there. `names` chooses among the donors."""
    source, cache = Store(donors.folder), Cache(Store(library.folder).cache)
    _ = donors.catalogue  # fills its cache
    headers = [source.header(source.existing_file(name)) for name in names or donors.names()]
    learnt = [Cache(source.cache).learnt(header) for header in headers]
    vocabulary = Vocabulary.train(np.concatenate([part.descriptors for one in learnt for part in one.features]))[0]
    centres = [
        [vocabulary.words[vocabulary.quantise(part.descriptors)[:, 0]] for part in one.features] for one in learnt
    ]
    for number in numbers:
        name, donor, rng = f"stand-in_{number}", number % len(headers), np.random.default_rng(number)
        packed = pack(Target(name, _BLANK, None, None, replace(headers[donor].report, name=name)))
        if not cache.path(packed.header.digest).exists():
            features = []
            for part, words in zip(learnt[donor].features, centres[donor], strict=True):
                signs = 2 * rng.integers(2, size=words.shape, dtype=np.int8) - 1
                moved = words + (part.descriptors - words.astype(np.float32)) * signs
                moved *= LENGTH / np.sqrt(np.einsum("ij,ij->i", moved, moved))[:, None]
                descriptors = rng.permutation(np.rint(moved).clip(-127, 127).astype(np.int8))
                features.append(part._replace(descriptors=descriptors))
            cache.keep_model(packed.header, learnt[donor]._replace(features=features))
        if not (library.folder / packed.file).exists():
            (library.folder / packed.file).write_bytes(packed.data)
