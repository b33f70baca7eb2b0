"""A partition's checkpoint, with no broker: the round trip, and the reader under damage."""

import random
import time
import zlib
from contextlib import suppress
from itertools import islice

import msgspec
import pytest
from aiokafka import ConsumerRecord
from hypothesis import given, settings
from hypothesis import strategies as st

from pitchpulse.errors import PitchpulseError
from pitchpulse.models.value import load_model
from pitchpulse.stream import Engine
from pitchpulse.stream.worker import checkpoints
from pitchpulse.stream.worker.checkpoints import Activity
from pitchpulse.stream.worker.partition import Partition
from pitchpulse.tracking.examples import match_lines

MODEL = load_model("default")


def frames(timestamp_type=1):
    lines = islice(match_lines(500, "m"), 200, None)
    return [
        ConsumerRecord("frames", 0, offset, 1000 + offset, timestamp_type, b"m", line, None, 1, len(line), ())
        for offset, line in enumerate(lines)
    ]


def fresh():
    return Partition(0, Engine(MODEL), 0)


def opened(data):
    return Partition.restored(0, Engine(MODEL), checkpoints.decode(data))


def sealed(body):
    """With a true checksum, so that the damage gets past it."""
    return b"PPCK\x01" + zlib.crc32(body).to_bytes(4) + body


@pytest.fixture(scope="module")
def stored():
    partition = fresh()
    partition.value(frames()[:150], 0)
    return checkpoints.encode(partition.checkpoint("a setup"))


def test_a_restored_partition_carries_on_with_the_same_records(stored):
    partition = opened(stored)
    assert partition.offset == 150
    assert (
        partition.value(frames()[150:], 0).records["valuations"]
        == fresh().value(frames(), 0).records["valuations"][150:]
    )


def test_any_cut_or_flipped_byte_is_refused(stored):
    for at in range(len(stored)):
        for damaged in (stored[:at], stored[:at] + bytes([stored[at] ^ 0x10]) + stored[at + 1 :]):
            with pytest.raises(PitchpulseError):
                checkpoints.decode(damaged)


def test_a_newer_format_is_named_and_a_new_field_is_ignored(stored):
    with pytest.raises(PitchpulseError, match="format 2"):
        checkpoints.decode(b"PPCK\x02" + stored[5:])
    later = msgspec.msgpack.decode(stored[9:]) | {"added_later": 1}
    assert checkpoints.decode(sealed(msgspec.msgpack.encode(later))) == checkpoints.decode(stored)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.binary(max_size=64) | st.just(b"\x81\xa1x" + b"\x91" * 100_000))
def test_arbitrary_bytes_are_refused(body):
    for data in (body, sealed(body)):
        with pytest.raises(PitchpulseError):
            checkpoints.decode(data)


def test_damage_behind_a_true_checksum_is_refused_or_harmless(stored):
    chance, more, survivors = random.Random(0), frames()[150:160], 0
    outside_the_engine = [*range(40), *range(len(stored) - 110, len(stored) - 9)]
    for _ in range(1500):
        body = bytearray(stored[9:])
        for _ in range(chance.randint(1, 3)):
            body[chance.choice([chance.randrange(len(body)), chance.choice(outside_the_engine)])] = (
                chance.randrange(256)
            )
        with suppress(PitchpulseError):
            partition = opened(sealed(bytes(body)))
            survivors += 1
            partition.value(more, 0)
            partition.silent_matches(1)
            checkpoints.encode(partition.checkpoint("a setup"))
    assert 0 < survivors < 1500


def test_a_producer_s_timestamp_counts_as_the_arrival_only_within_the_last_hour():
    def arrivals(timestamp_type, now_ms):
        return [at for *_, at in fresh().value(frames(timestamp_type)[:2], now_ms).records["valuations"]]

    assert arrivals(1, 77) == arrivals(0, 53_000) == [1000, 1001]
    assert (arrivals(0, 77), arrivals(0, 10**7)) == ([77, 77], [6_400_000] * 2)


def test_silence_is_remembered_by_a_checkpoint_and_ended_by_a_frame(stored):
    partition = opened(stored)
    partition.activity["m", None].at_s -= 4000
    partition = opened(checkpoints.encode(partition.checkpoint("a setup")))
    assert [one.match for one in partition.silent_matches(3600)] == ["m"]
    partition.value(frames()[150:151], 0)
    partition.review_matches()
    assert partition.silent_matches(3600) == []


def test_a_silent_match_with_no_run_is_not_closed_while_a_replay_of_it_plays():
    partition = fresh()
    runs = [
        Activity("m", run, 0, time.time() - age_s, False)
        for run, age_s in ((None, 99), ("old", 99), ("new", 0))
    ]
    partition.activity = {(one.match, one.run): one for one in runs}
    assert [one.run for one in partition.silent_matches(50)] == ["old"]
