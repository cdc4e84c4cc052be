"""A mirror and its origin, joined by a link in memory that can lose, double and spoil pieces."""

import random
import shutil
import zipfile
from collections import deque

import pytest
from stored_targets import target

from mitd_ros import Library, LibraryError, limits
from mitd_ros.library import models
from mitd_ros.library.mirror.download import UnreachableError
from mitd_ros.library.mirror.mirror import Mirror
from mitd_ros.library.mirror.origin import Origin
from mitd_ros.library.mirror.protocol import BLOCK, PACKET, Ask, Offer, Offered
from mitd_ros.library.store import Store
from mitd_ros.media.scenes import picture

LARGE = (400, 400, 3)  # some forty pieces


class Wire:
    def __init__(self, folder):
        self.origin, self.pieces, self.carried = Origin(folder, fresh_for=0), deque(), 0
        self.carry = lambda piece: [piece]

    def send(self, ask):
        arrived = [copy for piece in self.origin.answer(ask) for copy in self.carry(piece)]
        self.carried += sum(len(piece.data) for piece in arrived if piece.ask.item.startswith("target"))
        self.pieces += arrived

    def receive(self, seconds):
        return self.pieces.popleft() if self.pieces else None


def files(store):
    return {path.name: path.read_bytes() for path in store.folder.iterdir() if path.is_file()}


@pytest.fixture
def there(tmp_path):
    store = Store(tmp_path / "there")
    store.write(target("tea"))
    return store


@pytest.fixture
def here(tmp_path):
    return Store(tmp_path / "here")


@pytest.fixture
def wire(there):
    return Wire(there.folder)


@pytest.fixture
def mirror(here, wire):
    mirror = Mirror(here.folder, wire, patience=0.2)
    mirror.update()
    yield mirror
    mirror.close()


def test_it_follows_every_change_and_fetches_nothing_twice(there, here, wire, mirror):
    assert files(here) == files(there) != {}
    for change in (
        lambda: here.remove("tea"),
        lambda: there.write(target("绿茶 / ..", shape=LARGE)),
        lambda: there.write(target("tea", seed=1)),
        lambda: Library(there.folder).rename("tea", "Mate"),
        lambda: there.remove("绿茶 / .."),
    ):
        change()
        mirror.update()
        assert (files(here), mirror.problems) == (files(there), [])
    carried = wire.carried
    Mirror(here.folder, wire).update()
    assert (wire.carried, len(list((here.folder / ".mirror").iterdir()))) == (carried, 1)


def test_a_file_that_was_renamed_by_hand_is_mirrored_once(there, here, wire, mirror):
    (there.folder / "tea.mitd").rename(there.folder / "Black tea.mitd")
    mirror.update()
    carried = wire.carried
    Mirror(here.folder, wire).update()
    assert (Library(here.folder).names(), wire.carried) == (["Black tea"], carried)


def test_the_model_comes_too(there, here, mirror, monkeypatch):
    there.remove("tea")
    Library(there.folder).enroll("cup", [picture("coffee")])
    mirror.update()
    monkeypatch.setattr(models, "model_of", None)
    assert list(Library(here.folder).catalogue.models) == ["cup"]


def test_lost_doubled_and_late_pieces_do_no_harm(there, here, wire):
    rng, late, mirror = random.Random(0), [], Mirror(here.folder, wire)

    def carry(piece):
        late.append(piece)
        return [piece] * rng.choice([0, 1, 1, 2]) + rng.sample(late, rng.choice([0, 0, 1]))

    wire.carry = carry
    for seed in range(5):
        there.write(target("tea", seed=seed, shape=LARGE))
        mirror.update()
        assert files(here) == files(there)


def test_a_link_that_loses_every_block_is_used_packet_by_packet(there, here, wire):
    rng, mirror = random.Random(0), Mirror(here.folder, wire)
    wire.carry = lambda piece: [piece] * (len(piece.data) <= PACKET and rng.random() > 0.1)
    there.write(target("tea", shape=LARGE))
    mirror.update()
    assert files(here) == files(there)


def test_a_broken_transfer_leaves_the_old_target_and_goes_on_where_it_stopped(there, here, wire, mirror):
    old, wire.carried = files(here), 0
    there.remove("tea")
    there.write(target("renamed", shape=LARGE))
    wire.carry = lambda piece: [piece] * (piece.offset < 20 * BLOCK)
    with pytest.raises(UnreachableError):
        mirror.update()
    assert files(here) == old
    wire.carry = lambda piece: [piece]
    mirror.update()
    assert (files(here), wire.carried) == (files(there), len(files(there)["renamed.mitd"]))


@pytest.mark.parametrize("fault", ["spoilt", "replaced"])
def test_a_target_that_does_not_arrive_as_offered_leaves_the_old_one(there, here, wire, mirror, fault):
    def carry(piece):
        is_hit = piece.offset == PACKET + 9 * BLOCK
        if is_hit and fault == "replaced":
            there.write(target("tea", seed=2, shape=LARGE))
        return [piece._replace(data=bytes(BLOCK)) if is_hit and fault == "spoilt" else piece]

    old, wire.carry = files(here), carry
    there.write(target("tea", seed=1, shape=LARGE))
    mirror.update()
    assert (files(here), ["'tea' is not mirrored" in problem for problem in mirror.problems]) == (old, [True])
    wire.carry = lambda piece: [piece]
    mirror.update()
    assert (files(here), mirror.problems) == (files(there), [])


def test_a_renamed_target_stays_until_it_has_come_under_its_new_name(there, here, wire, mirror):
    old = files(here)
    Library(there.folder).rename("tea", "mate")
    wire.carry = lambda piece: [piece._replace(data=bytes(len(piece.data))) if "target" in piece.ask.item else piece]
    mirror.update()
    assert files(here) == old
    assert "'tea' may only have been renamed" in mirror.problems[1]
    wire.carry = lambda piece: [piece]
    mirror.update()
    assert (files(here), mirror.problems) == (files(there), [])


def test_a_full_library_makes_room_for_a_renamed_target(there, here, mirror, monkeypatch):
    Library(there.folder).rename("tea", "mate")
    monkeypatch.setattr(limits, "MAX_TARGETS", 1)
    mirror.update()
    mirror.update()
    assert (files(here), mirror.problems) == (files(there), [])


def test_it_touches_no_file_that_it_did_not_bring(there, here, wire, mirror):
    for name in ("clash", "copied", "damaged"):
        there.write(target(name))
    for name in ("own", "clash", "tea"):  # the last in place of one that it brought
        here.write(target(name, seed=7))
    shutil.copy(there.folder / "copied.mitd", here.folder)
    (here.folder / "damaged.mitd").write_text("notes")
    before = files(here)
    mirror.update()
    assert (files(here), len(mirror.problems)) == (before, 3)
    for name in ("clash", "copied", "damaged", "tea"):
        there.remove(name)
    mirror.update()
    assert (files(here), mirror.problems) == (before, [])


def test_a_target_that_is_enrolled_here_during_a_transfer_stays(there, here, wire, mirror):
    there.write(target("new"))
    wire.carry = lambda piece: (piece.ask.item.startswith("target") and here.write(target("new", width=9)), [piece])[1]
    mirror.update()
    assert (here.find("new").width, len(mirror.problems)) == (9, 1)


def test_a_file_that_it_brought_stays_once_it_is_edited(there, here, mirror):
    with zipfile.ZipFile(here.folder / "tea.mitd", "a") as archive:
        archive.writestr("notes.txt", "ours")
    there.remove("tea")
    mirror.update()
    assert list(files(here)) == ["tea.mitd"]


def test_a_target_that_the_origin_cannot_read_stays(there, here, mirror):
    before = files(here)
    (there.folder / "tea.mitd").write_text("half copied")
    mirror.update()
    assert files(here) == before


def test_an_origin_that_has_lost_its_folder_wipes_nothing(there, here, mirror):
    before = files(here)
    shutil.rmtree(there.folder)
    mirror.update()
    assert (files(here), ["another library" in problem for problem in mirror.problems]) == (before, [True])
    shutil.copy(here.folder / "tea.mitd", there.folder)  # restored from the robot
    mirror.update()
    there.remove("tea")
    mirror.update()
    assert (files(here), mirror.problems) == ({}, [])


def test_mirrors_of_two_libraries_in_one_folder_do_not_fight(here, wire, mirror, tmp_path):
    other = Store(tmp_path / "other")
    other.write(target("tea", seed=1))
    other.write(target("mate"))
    second = Mirror(here.folder, Wire(other.folder))
    for each in (second, mirror, second, mirror):
        each.update()
    assert files(here) == files(other)
    assert "folder of its own" in mirror.problems[0]


def test_the_origin_gives_only_what_it_offers(there, wire):
    (there.folder / "notes.txt").write_text("private")
    for item in ("notes.txt", "tea.mitd", "target/../notes.txt", f"target/{there.folder}/notes.txt", ""):
        (piece,) = wire.origin.answer(Ask(item, 0, BLOCK, False, 0))
        assert (piece.data, piece.refusal) == (b"", "it is no longer offered")
    assert wire.origin.answer(Ask(f"target/{there.find('tea').digest}", 2**64 - 1, 9, False, 0))[0].data == b""


@pytest.mark.parametrize(("library", "digest"), [("../x", "0" * 32), ("0" * 32, "../x"), ("0" * 32, None)])
def test_an_offer_cannot_name_a_path(library, digest):
    with pytest.raises(LibraryError, match="cannot be read"):
        Offer.decode(Offer(library, 1, [Offered("tea", "tea.mitd", digest, 1)], []).encode())
