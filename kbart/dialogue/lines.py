"""What every transcript format is read into, before the speakers' roles are known."""

from dataclasses import dataclass, field


@dataclass
class Line:
    speaker: str
    parts: list[str]
    code: str = ""
    conversation: str = ""


@dataclass
class Lines:
    spoken: list[Line] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # titles and footers, which the user is told about
