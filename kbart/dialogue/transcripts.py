"""The one transcript reader, for the app, the commands, mining and training."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from ..files import MAX_FILE_BYTES, check_file
from ..hub.turns import Turn, tidy
from .corpora import Conversation
from .formats import READERS
from .lines import Line, Lines
from .roles import UnknownRoles, assign_roles, speaker_key
from .speech import Utterance
from .typed import NOT_SPEECH, TITLE_WORDS, read_typed

MAX_TRANSCRIPT_BYTES = 5_000_000


@dataclass
class Transcript:
    """One conversation, with the speakers as they were written."""

    name: str
    lines: list[Line]
    skipped: list[str]

    @property
    def speakers(self) -> list[str]:
        return list({speaker_key(line.speaker): tidy(line.speaker) for line in self.lines}.values())

    def utterances(self, counselor: str | None = None) -> list[Utterance]:
        roles = {speaker_key(name): role for name, role in assign_roles(self.speakers, counselor).items()}
        return [
            Utterance(roles[speaker_key(line.speaker)], tidy(" ".join(line.parts)), line.code) for line in self.lines
        ]

    def turns(self, counselor: str | None = None) -> list[Turn]:
        """What one side says without a break is one turn, over however many cues or rows."""
        groups = groupby(self.utterances(counselor), key=lambda utterance: utterance.speaker)
        return [Turn(speaker=role, text=" ".join(utterance.text for utterance in group)) for role, group in groups]


def split_conversations(lines: Lines) -> list[Transcript]:
    conversations = defaultdict(list)
    for line in lines.spoken:
        if tidy("".join(line.parts)):
            conversations[line.conversation].append(line)
        else:
            lines.skipped.append(line.speaker)
    if not conversations:
        raise ValueError('Found no turns. Each turn needs a speaker, as in "Client: I have been smoking more."')
    return [Transcript(name, own, lines.skipped) for name, own in conversations.items()]


def read_transcripts(
    path: Path, columns: Mapping[str, str] | None = None, max_bytes: int = MAX_TRANSCRIPT_BYTES
) -> list[Transcript]:
    check_file(path, max_bytes)
    if path.suffix.lower() not in READERS:
        raise ValueError(f"{path.name} is not a kind of file that kbart reads: {', '.join(READERS)}.")
    try:
        return split_conversations(READERS[path.suffix.lower()](path, columns or {}))
    except ValueError as error:
        raise ValueError(str(error) if path.name in str(error) else f"{path.name}: {error}") from error


def read_transcript(
    path: Path, columns: Mapping[str, str] | None = None, conversation: str | None = None
) -> Transcript:
    transcripts = read_transcripts(path, columns)
    chosen = [transcript for transcript in transcripts if conversation in (None, transcript.name)]
    if len(chosen) != 1:
        names = ", ".join(transcript.name or "one without a name" for transcript in transcripts[:10])
        raise ValueError(
            f"{path.name} holds {len(transcripts)} conversations ({names}). Choose one with --conversation."
        )
    return chosen[0]


def is_no_speech(line: str) -> bool:
    """Whether a line can be left out unannounced. "I want to die" above the first label cannot."""
    return line.isalpha() or bool(TITLE_WORDS.match(line.lower()) or NOT_SPEECH.fullmatch(line))


def read_pasted(text: str) -> Transcript:
    """A typed dialogue, or else one statement by the client."""
    lines = read_typed(text.splitlines())
    speakers = {speaker_key(line.speaker) for line in lines.spoken}
    if len(speakers) < 2 and (lines.skipped or not speakers & {"client", "patient", "c"}):
        lines = Lines([Line("Client", [text])])
    if not all(map(is_no_speech, lines.skipped)):
        raise ValueError("The dialogue's first line has no speaker. Start it with Client: or Counselor:.")
    if len(speakers) < 2:
        return Transcript("", [replace(line, speaker="Client") for line in lines.spoken], [])
    return split_conversations(lines)[0]


def transcript_files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        inside = (file for file in path.rglob("[!.~]*") if file.suffix.lower() in READERS)
        files = sorted(inside) if path.is_dir() else [path]
        if not files:
            raise ValueError(f"{path} holds no transcripts.")
        yield from files


def read_corpus(
    paths: Sequence[Path],
    counselor: str | None = None,
    columns: Mapping[str, str] | None = None,
    need_roles: bool = True,
) -> list[Conversation]:
    """All the conversations in some files and folders, not yet split."""
    conversations = []
    for number, path in enumerate(transcript_files(paths)):
        for transcript in read_transcripts(path, columns, MAX_FILE_BYTES):
            try:
                utterances = transcript.utterances(counselor if need_roles else transcript.speakers[0])
            except UnknownRoles as error:
                raise ValueError(f"{path.name}: {error}") from error
            conversations.append(Conversation(f"{number}-{path.stem}-{transcript.name}", "train", utterances))
    return conversations
