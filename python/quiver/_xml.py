"""The XML of records."""

from __future__ import annotations

import xml.etree.ElementTree as ET
from collections.abc import Iterable, Mapping
from typing import Any

Tags = Mapping[str, Any]


def element(name: str, content: Any) -> ET.Element:
    """From a value, a tuple of them, or a mapping of children. A child that is None is left out."""
    made = ET.Element(name)
    if isinstance(content, Mapping):
        made.extend(element(tag, each) for tag, each in content.items() if each is not None)
    elif isinstance(content, list):
        made.extend(ET.fromstring(each) for each in content)
    else:
        values = content if isinstance(content, tuple) else (content,)
        made.text = " ".join(str(each).lower() if isinstance(each, bool) else str(each) for each in values)
    return made


def xml_of(root: ET.Element) -> str:
    return ET.tostring(root, encoding="unicode")


def xml(name: str, content: Any) -> str:
    return xml_of(element(name, content))


def parsed(record: str) -> ET.Element | None:
    """Other programs' files may hold anything."""
    try:
        return ET.fromstring(record)
    except ET.ParseError:
        return None


def reals_in(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(word) for word in text.split())
    except ValueError:
        return ()


def numbers_in(root: ET.Element, path: str) -> tuple[float, ...]:
    return reals_in(root.findtext(path, ""))


def words_in(groups: Iterable[str]) -> tuple[str, ...]:
    """Without the blanks, and with each number in one form."""
    words = " ".join(text for group in groups for text in ET.fromstring(group).itertext()).split()
    return tuple(str(reals_in(word) or word) for word in words)
