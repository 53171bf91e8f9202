"""Draws the results of Quiver's programs."""

import xml.etree.ElementTree as ET
from pathlib import Path


class InputError(Exception):
    """A fault in the arguments, or in the files that they name."""


def as_label(text: str) -> str:
    """matplotlib takes dollars for a formula, and leaves out a label that starts with an underscore."""
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def read_report(path: Path) -> ET.Element:
    """Without the results of earlier runs that its job no longer has, such as fields that were dropped."""
    try:
        report = ET.parse(path).getroot()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ET.ParseError as error:
        raise InputError(f"{path}: it is not a whole XML report ({error})") from None
    for earlier in report.findall("EarlierResults"):
        report.remove(earlier)
    return report
