"""K-BART's configuration: BART's, with the two switches of Shen et al. (2022), section 3.4."""

from collections.abc import Sequence
from typing import Any

from transformers import BartConfig

FORMAT_VERSION = 1
HUB_OPTIONS = ("revision", "token", "cache_dir", "local_files_only")

VARIANTS = {
    "inplace": {"masked_attention": False, "soft_positions": False},
    "+Att": {"masked_attention": True, "soft_positions": False},
    "+Pos": {"masked_attention": False, "soft_positions": True},
    "+Att&Pos": {"masked_attention": True, "soft_positions": True},
}


class KBartConfig(BartConfig):
    """
    Args:
        masked_attention: A branch is visible only to itself and to the phrase that it hangs from.
        soft_positions: A branch continues the positions of its phrase, and the dialogue's positions skip it.
        trained_knowledge: The kinds of input seen in training, of "none", "generated", "retrieved" and "both".
        trained_retrieval: How sentences were retrieved in training: "each", "average" or the oracle "diff".
        trained_styles: Whether training told simple reflections from complex ones.
        model_version: Names these weights in every result.
    """

    model_type = "kbart"

    def __init__(
        self,
        masked_attention: bool = True,
        soft_positions: bool = False,
        trained_knowledge: Sequence[str] = ("generated",),
        trained_retrieval: str = "each",
        trained_styles: bool = False,
        model_version: str = "untrained",
        format_version: int = FORMAT_VERSION,
        **kwargs: Any,
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(f"This checkpoint has format {format_version}, which needs a newer kbart.")
        super().__init__(**kwargs)
        self.masked_attention = masked_attention
        self.soft_positions = soft_positions
        self.trained_knowledge = list(trained_knowledge)
        self.trained_retrieval = trained_retrieval
        self.trained_styles = trained_styles
        self.model_version = model_version
        self.format_version = format_version
