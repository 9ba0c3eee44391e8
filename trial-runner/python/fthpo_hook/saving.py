"""save_pretrained, from_pretrained and push_to_hub, on models, tokenizers and their kin."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from . import ranks, redirects, reporting
from .imports import when_imported
from .patching import Method, replace_argument, wrap

MODULES = (
    "transformers.configuration_utils",
    "transformers.feature_extraction_utils",
    "transformers.generation.configuration_utils",
    "transformers.image_processing_base",
    "transformers.modeling_utils",
    "transformers.models.auto.auto_factory",
    "transformers.models.auto.configuration_auto",
    "transformers.models.auto.processing_auto",
    "transformers.models.auto.tokenization_auto",
    "transformers.processing_utils",
    "transformers.tokenization_utils_base",
    "transformers.utils.hub",
    "peft.auto",
    "peft.config",
    "peft.peft_model",
)
# The names under which from_pretrained and pipeline take a folder.
FOLDER_KEYWORDS = {"pretrained_model_name_or_path", "model_id", "model"}


class Script:
    """What the script has done so far."""

    # Before training, it may be preparing files that it shares between runs on purpose.
    has_trained = False
    tokenizer: Any = None
    has_several_tokenizers = False


def skip_push(_original: Method | None = None, /, *_args: Any, **_kwargs: Any) -> None:
    reporting.warn(
        "push_disabled",
        "The script pushes to the Hugging Face Hub, which trials don't do. "
        "Upload the folder that `fthpo best` shows once the search has ended.",
    )


def _save(original: Method, saved: Any, /, *args: Any, **kwargs: Any) -> Any:
    if kwargs.pop("push_to_hub", False):
        skip_push()
    if Script.has_trained:
        args = replace_argument(args, kwargs, "save_directory", redirects.for_writing)
    return original(saved, *args, **kwargs)


def _load(original: Method, /, *args: Any, **kwargs: Any) -> Any:
    for name in FOLDER_KEYWORDS & kwargs.keys():
        kwargs[name] = redirects.for_reading(kwargs[name])
    return original(*map(redirects.for_reading, args), **kwargs)


def _adapt_classes(module: Any) -> None:
    for member in list(vars(module).values()):
        if issubclass(type(member), type) and member.__module__ == module.__name__:
            wrap(member, "save_pretrained", _save)
            wrap(member, "from_pretrained", _load)
            wrap(member, "push_to_hub", skip_push)


def _remember_tokenizer(original: Method, tokenizer: Any, /, *args: Any, **kwargs: Any) -> None:
    original(tokenizer, *args, **kwargs)
    if Script.tokenizer is not None and Script.tokenizer.name_or_path != tokenizer.name_or_path:
        Script.has_several_tokenizers = True
    Script.tokenizer = tokenizer


def add_tokenizer(folder: Path) -> None:
    """A Trainer saves only a tokenizer that it was given, and many scripts give it none."""
    known = Script.tokenizer is not None and not Script.has_several_tokenizers
    if known and ranks.leads() and not (folder / "tokenizer_config.json").exists():
        Script.tokenizer.save_pretrained(str(folder))


def install(_transformers: Any) -> None:
    for name in MODULES:
        when_imported(name, _adapt_classes)
    when_imported("transformers.pipelines", lambda module: wrap(module, "pipeline", _load))
    when_imported(
        "transformers.tokenization_utils_base",
        lambda module: wrap(module.PreTrainedTokenizerBase, "__init__", _remember_tokenizer),
    )
