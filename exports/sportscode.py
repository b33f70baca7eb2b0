"""Sportscode timelines."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..schema.outcomes import OUTCOME_NAMES
from ..schema.outputs import PhaseEvent

XML_HEAD = b'<?xml version="1.0" encoding="UTF-8"?>\n<file>\n  <ALL_INSTANCES>\n'
XML_TAIL = b"  </ALL_INSTANCES>\n</file>\n"
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def phase_instance(number: int, end: PhaseEvent, team: str | None, start_s: float, end_s: float) -> bytes:
    """One phase, from its `end` event."""
    labels = [("Match", end.match), ("Period", end.period), ("Ended by", end.reason)]
    labels += [("Started by", end.started_by)] * bool(end.started_by)
    labels += [("Zone reached", zone) for zone in end.zones or ()]
    for outcome in OUTCOME_NAMES:
        start, peak = getattr(end.start, outcome, None), getattr(end.peak, outcome, None)
        if start is not None and peak is not None:
            labels += [(f"Peak {outcome}", f"{peak:.2f}"), (f"Gain {outcome}", f"{peak - start:.2f}")]
    labels += [("Team", team)] * bool(team)
    return instance_xml(number, start_s, end_s, f"{end.team.title()} possession", labels)


def instance_xml(
    number: int, start_s: float, end_s: float, code: str, labels: Iterable[tuple[str, object]]
) -> bytes:
    """An indented <instance> element."""
    instance = Element("instance")
    for tag, text in (("ID", number), ("start", f"{start_s:.2f}"), ("end", f"{end_s:.2f}"), ("code", code)):
        SubElement(instance, tag).text = NOT_XML.sub("\ufffd", str(text))
    for group, text in labels:
        label = SubElement(instance, "label")
        SubElement(label, "group").text = group
        SubElement(label, "text").text = NOT_XML.sub("\ufffd", str(text))
    indent(instance, level=2)
    return f"    {tostring(instance, encoding='unicode')}\n".encode()
