"""A review as a page and as a spreadsheet."""

from ..figures import read_figures
from ..files import spreadsheet_bytes
from ..rendering import STYLES, render
from .review import Review


def report_body(review: Review) -> str:
    return render("review", review=review, accuracy=read_figures("review"))


def report_page(review: Review) -> str:
    return render(
        "page", title="Conversation review", styles=STYLES.read_text(encoding="utf-8"), body=report_body(review)
    )


def labels_csv(review: Review) -> bytes:
    """The turns with their labels, in columns that `kbart train transcripts` reads."""
    rows = (
        [
            turn.number,
            turn.speaker,
            turn.text,
            "; ".join(turn.labels),
            "trainer" if turn.is_corrected else "model" * bool(turn.labels),
        ]
        for turn in review.turns
    )
    return spreadsheet_bytes([["turn", "speaker", "text", "code", "labelled_by"], *rows])
