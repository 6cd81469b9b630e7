"""How options, thresholds and conventions are written, and read back."""

import re
from collections.abc import Iterable

from posebench_cli.settings.choices import CONVENTION_WORDS, METRES_PER_UNIT

_SYNONYMS = {"cam-to-world": ("centre", "inverse-rotation"), "center": ("centre",)}
_POSE_THRESHOLD = re.compile(r"(?i)\s*(\S+?)\s*(m|cm|mm)?\s*/\s*(\S+?)\s*(deg|degrees?|°)?\s*")


def spell_threshold(*parts: float) -> str:
    return "/".join(f"{part:.15g}" for part in parts)


def spell_option(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_pose_threshold(text: str) -> tuple[float, float]:
    """`0.05/5`, or `5cm/5deg` for a model in metres. Raises ValueError."""
    parts = _POSE_THRESHOLD.fullmatch(text)
    if parts is None:
        raise ValueError(text)
    size, unit, degrees, _ = parts.groups()
    position = float(size) * METRES_PER_UNIT[(unit or "m").lower()]
    # Spelling it drops the rounding of the product, so that 7 cm is exactly 0.07.
    return float(spell_threshold(position)), float(degrees)


def convention_words(text: str) -> frozenset[str]:
    typed = text.lower().replace(",", " ").split()
    return frozenset(word for entry in typed for word in _SYNONYMS.get(entry, (entry,)))


def spell_convention(words: Iterable[str]) -> str:
    spelled = ",".join(sorted(words, key=CONVENTION_WORDS.index))
    return spelled.replace("centre,inverse-rotation", "cam-to-world")
