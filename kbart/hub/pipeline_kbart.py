"""The `counseling-reflection` pipeline: safety check, knowledge, K-BART, ranking."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from transformers import Pipeline
from transformers.dynamic_module_utils import custom_object_save

from .commonsense import Comet, Commonsense
from .decoding import BeamSearch
from .encoders import Encoder, batches_by_length
from .language import is_english
from .parts import PARTS, load_part
from .processing_kbart import STYLES, KBartProcessor
from .ranking import WEAK_BELOW, Candidate, choose, fault
from .safety import EXPLICIT, SafetyCheck, notice_text
from .scoring import Scorer
from .turns import Turn, as_turns, last_client_index

TASK = "counseling-reflection"
SOURCES = ("none", "generated", "retrieved", "both")
MAX_SUGGESTIONS = 10
BEAMS_PER_STYLE = 4
MIN_TOKENS, MAX_TOKENS = 5, 40
DIALOGUES_AT_ONCE = 64
BATCH_TOKENS = 1200


@dataclass
class Request:
    turns: list[Turn]  # up to the client's last
    later: list[Turn]
    notice: str | None = None
    knowledge: list[Any] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)


class ReflectionPipeline(Pipeline):
    """Suggests reflections for a dialogue, or for each of a list of dialogues. For training and research only.

    Args:
        retriever: A callable from a list of turns to sentences, or to dicts with `text` and `source`.
        comet: Another BART COMET, as a folder or a Hub repo.
        resources: The help lines that the safety notice ends with.
        exact: Compute in the model's own precision, not int8.

    Args of a call:
        n: How many suggestions.
        style: "simple" or "complex". By default there are both.
        use: The knowledge to find: "none", "generated", "retrieved" or "both". By default, all that is at hand.
        knowledge: Sentences and triples to use instead.
    """

    model: Any
    processor: Any
    _load_processor = _load_tokenizer = _load_image_processor = False
    _load_video_processor = _load_feature_extractor = False

    def __init__(
        self,
        model: Any,
        processor: Any = None,
        retriever: Callable[[list[Turn]], Sequence[Any]] | None = None,
        comet: str | None = None,
        resources: str | None = None,
        exact: bool = False,
        parts: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        processor = processor or KBartProcessor.from_pretrained(model.name_or_path, **model.hub_options)
        super().__init__(model.eval(), processor=processor, **kwargs)
        self.retriever, self.resources, self.exact = retriever, resources, exact
        elsewhere = {**(parts or {}), **({"comet": comet} if comet else {})}
        self.parts = {
            name: load_part(name, elsewhere[name], self.device)
            if name in elsewhere
            else load_part(name, model.name_or_path, self.device, subfolder=name, **model.hub_options)
            for name in PARTS
        }
        self.safety = SafetyCheck(Encoder(*self.parts["safety"], exact))
        self.scorer = Scorer(Encoder(*self.parts["scorer"], exact))

    @cached_property
    def engine(self) -> BeamSearch:
        return BeamSearch(self.model, self.exact)

    @cached_property
    def commonsense(self) -> Commonsense:
        return Commonsense(Encoder(*self.parts["phrases"], self.exact), Comet(*self.parts["comet"], self.exact))

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        settings = self._settings({**self._forward_params, **self._sanitize_parameters(**options)[1]})
        # The base class would take a list of turns for a batch.
        is_one = isinstance(inputs, str | Mapping) or not isinstance(inputs, Iterable)
        is_one = is_one or (isinstance(inputs, Sequence) and all(isinstance(turn, Mapping) for turn in inputs[:1]))
        dialogues, results = iter([inputs] if is_one else inputs), []
        while requests := [self.preprocess(dialogue) for dialogue in islice(dialogues, DIALOGUES_AT_ONCE)]:
            results += [self.postprocess(request, **settings) for request in self._forward(requests, **settings)]
        return results[0] if is_one else results

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {key: options[key] for key in ("n", "style", "use", "knowledge") if key in options}, {}

    def _settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        settings = {"n": 3, "style": None, "knowledge": None, **options}
        settings["use"] = use = options.get("use") or ("both" if self.retriever else "generated")
        if not isinstance(settings["n"], int) or not 1 <= settings["n"] <= MAX_SUGGESTIONS:
            raise ValueError(f"The number of suggestions must be from 1 to {MAX_SUGGESTIONS}.")
        if use not in SOURCES:
            raise ValueError(f"`use` must be one of {', '.join(SOURCES)}.")
        if use in ("retrieved", "both") and not self.retriever:
            raise ValueError("Retrieved knowledge needs a knowledge base: pass --kb, `kb=` or `retriever=`.")
        if settings["style"] and not self.model.config.trained_styles:
            raise ValueError("This model was not trained to tell simple reflections from complex ones.")
        self.processor.style_token_id(settings["style"])
        return settings

    def preprocess(self, dialogue: Any) -> Request:  # type: ignore[override]
        turns = as_turns(dialogue)
        last = last_client_index(turns)
        said = turns[last]["text"]
        if not is_english(said, self.processor.tokenizer) and not EXPLICIT.search(said):
            raise ValueError("The client's words do not look like English, the only language that kbart reads.")
        return Request(turns[: last + 1], turns[last + 1 :])

    def _forward(self, requests: list[Request], **settings: Any) -> list[Request]:  # type: ignore[override]
        for request, is_risky in zip(requests, self.safety([one.turns + one.later for one in requests]), strict=True):
            if is_risky:
                request.notice = notice_text(self.resources)
        safe = [request for request in requests if not request.notice]
        if settings["knowledge"] is None:
            found = self.find_knowledge([request.turns for request in safe], settings["use"])
        else:
            found = [settings["knowledge"]] * len(safe)
        trees = [self.processor.tree(request.turns, own) for request, own in zip(safe, found, strict=True)]
        for request, tree in zip(safe, trees, strict=True):
            request.knowledge = tree.knowledge
        for indices in batches_by_length([max(60, len(tree.input_ids)) for tree in trees], BATCH_TOKENS):
            inputs = self.processor.collate([vars(trees[index]) for index in indices])
            self._generate([safe[index] for index in indices], inputs, settings["style"], settings["n"])
        return requests

    def find_knowledge(self, dialogues: list[list[Turn]], use: str) -> list[list[Any]]:
        found = self.commonsense(dialogues) if use in ("generated", "both") else [[] for _ in dialogues]
        if self.retriever and use in ("retrieved", "both") and dialogues:
            at_once = getattr(self.retriever, "retrieve", None)
            for own, sentences in zip(
                found, at_once(dialogues) if at_once else map(self.retriever, dialogues), strict=True
            ):
                own += sentences
        return found

    def _generate(self, requests: list[Request], inputs: Any, style: str | None, count: int) -> None:
        styles = [style or "complex"] if style or not self.model.config.trained_styles else STYLES
        beams = max(2 * BEAMS_PER_STYLE, count + 3) // len(styles)
        openers = [self.processor.style_token_id(name) for name in styles]
        searches = self.engine.search(inputs, openers, beams, MAX_TOKENS, MIN_TOKENS)
        drafts = []
        for request, groups in zip(requests, searches, strict=True):
            for name, hypotheses in zip(styles, groups, strict=True):
                for ids, log_probability, finished in hypotheses:
                    text = self.processor.tokenizer.decode(ids, skip_special_tokens=True).strip()
                    if finished and not fault(text, request.turns):
                        drafts.append((request, text, name, log_probability))
        scores = self.scorer([draft[0].turns for draft in drafts], [draft[1] for draft in drafts])
        for (request, text, name, log_probability), score in zip(drafts, scores, strict=True):
            request.candidates.append(Candidate(text, name, log_probability, score))

    def postprocess(self, request: Request, **settings: Any) -> dict[str, Any]:  # type: ignore[override]
        chosen, config = choose(request.candidates, request.turns, settings["n"]), self.model.config
        warnings = [] if request.notice else self._mismatches(request.knowledge, settings)
        if not request.notice and all(candidate.score["score"] < WEAK_BELOW for candidate in chosen):
            warnings.append("No candidate was a good reflection" + (": read these critically." if chosen else "."))
        return {
            "reflections": [
                {"text": one.text, "style": one.style if config.trained_styles else None, "score": one.score["score"]}
                for one in chosen
            ],
            "knowledge": request.knowledge,
            "notice": request.notice,
            "warnings": warnings,
            "model": config.model_version,
            "settings": {
                "n": settings["n"],
                "style": settings["style"],
                "use": settings["use"] if settings["knowledge"] is None else "given",
                "exact": self.exact,
            },
        }

    def _mismatches(self, knowledge: list[dict[str, Any]], settings: Mapping[str, Any]) -> list[str]:
        config, use, warnings = self.model.config, settings["use"], []
        if settings["knowledge"] is not None:
            use = SOURCES[any("turn" in item for item in knowledge) + 2 * any("turn" not in item for item in knowledge)]
        if use not in config.trained_knowledge:
            trained = " or ".join(map(repr, config.trained_knowledge))
            warnings.append(f"This model was trained with knowledge {trained}, not {use!r}.")
        method = getattr(self.retriever, "method", config.trained_retrieval)
        if use in ("retrieved", "both") and use in config.trained_knowledge and method != config.trained_retrieval:
            warnings.append(
                f"This model was trained with the retrieval method {config.trained_retrieval!r}, not {method!r}."
            )
        return warnings

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        self.model.save_pretrained(save_directory)
        self.processor.save_pretrained(save_directory)
        for name, part in self.parts.items():
            for piece in part:
                piece.save_pretrained(Path(save_directory) / name)
        self.declare(Path(save_directory))

    @classmethod
    def declare(cls, folder: Path) -> None:
        """Add the pipeline's code to a model folder that has its parts, and name it in the configuration."""
        custom_object_save(cls, folder)
        config = json.loads((folder / "config.json").read_bytes())
        config["custom_pipelines"] = {TASK: {"impl": "pipeline_kbart.ReflectionPipeline", "pt": ["AutoModel"]}}
        (folder / "config.json").write_text(json.dumps(config, indent=2, sort_keys=True) + "\n", encoding="utf-8")
