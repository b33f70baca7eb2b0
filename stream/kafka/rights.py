"""What each command must be allowed to do in Kafka. docs/kafka.md lists the same."""

from collections.abc import Collection, Mapping

from aiokafka.errors import GroupAuthorizationFailedError, TopicAuthorizationFailedError

from ...errors import PitchpulseError
from ...schema.topics import EVENTS, OUTPUT_TOPICS, PHASES, PLAYERS, VALUATIONS
from .settings import KafkaSettings

Rights = Mapping[str, Collection[str]]
"""Operations, as Kafka's tools spell them, by topic."""

REFUSALS = (GroupAuthorizationFailedError, TopicAuthorizationFailedError)
"""aiokafka's errors for a missing right. Unlike an outage, that does not pass."""


def worker_rights(settings: KafkaSettings) -> Rights:
    """It writes markers among the frames, and reads its outputs when it takes over from another release."""
    outputs = [settings.topic(topic.name) for topic in OUTPUT_TOPICS]
    both = dict.fromkeys([settings.frames_topic, *outputs, settings.checkpoints_topic], ("Read", "Write"))
    return {**both, settings.rejects_topic: ("Write",)}


def feed_rights(settings: KafkaSettings) -> Rights:
    """In the order in which the feed takes them: so a valuation finds its players, and then its surge."""
    outputs = (settings.topic(one.name) for one in (PHASES, EVENTS, PLAYERS, VALUATIONS))
    return dict.fromkeys((settings.frames_topic, *outputs), ("Read",))


def sender_rights(settings: KafkaSettings, *, backfill: bool = False) -> Rights:
    """A backfill watches how far the workers have got."""
    watched = {settings.topic(VALUATIONS.name): ("Describe",)} if backfill else {}
    return {settings.frames_topic: ("Write",), **watched}


class MissingRights(PitchpulseError):
    def __init__(self, settings: KafkaSettings, missing: Rights, kind: str = "topic") -> None:
        user = f"User:{settings.username or 'NAME'}"
        lacks = "; ".join(f"{' and '.join(rights)} on the {kind} {name}" for name, rights in missing.items())
        grants = (
            f"  kafka-acls.sh --bootstrap-server {settings.addresses[0]} --add --allow-principal {user} "
            + "".join(f"--operation {right} " for right in rights)
            + f"--{kind} {name}"
            for name, rights in missing.items()
        )
        super().__init__(f"Kafka does not allow this user {lacks}. To grant that:\n" + "\n".join(grants))


def explain_refusal(error: BaseException, settings: KafkaSettings, rights: Rights) -> MissingRights:
    """One of the REFUSALS, which names a topic at most, and never the operation."""
    if isinstance(error, GroupAuthorizationFailedError):
        return MissingRights(settings, {settings.group_id: ("Read",)}, "group")
    named = {topic: needed for topic, needed in rights.items() if topic in str(error)}
    return MissingRights(settings, named or rights)
