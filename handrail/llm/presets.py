"""The models that handrail knows by name."""

from dataclasses import dataclass

from gguf import GGMLQuantizationType

from handrail.llm.protocol import EVERY_DRAFT, Abilities


@dataclass(frozen=True)
class Source:
    """Files in a Hugging Face repository."""

    repository: str
    revision: str
    files: tuple[str, ...]


@dataclass(frozen=True)
class Preset:
    published: Source
    """A ready GGUF file, which is tried first."""
    weights: Source
    """The publisher's safetensors, converted when the ready file cannot be had."""
    architecture: str
    pre_tokenizer: str
    quantisation: GGMLQuantizationType
    abilities: Abilities


_DESCRIPTION = ("config.json", "tokenizer.json", "tokenizer_config.json")

PRESETS = {
    "smollm3-3b": Preset(
        published=Source("ggml-org/SmolLM3-3B-GGUF", "main", ("SmolLM3-Q4_K_M.gguf",)),
        weights=Source(
            "HuggingFaceTB/SmolLM3-3B",
            "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
            (
                *_DESCRIPTION,
                "chat_template.jinja",
                "model-00001-of-00002.safetensors",
                "model-00002-of-00002.safetensors",
            ),
        ),
        architecture="smollm3",
        pre_tokenizer="smaug-bpe",
        # Q4_0 is made in the same pass as the conversion; Q4_K_M needs a second, slower one.
        quantisation=GGMLQuantizationType.Q4_0,
        abilities=Abilities(drafts={"en": EVERY_DRAFT, "zh": EVERY_DRAFT}, second_look=True),
    ),
    "smollm2-360m": Preset(
        published=Source(
            "HuggingFaceTB/SmolLM2-360M-Instruct-GGUF", "main", ("smollm2-360m-instruct-q8_0.gguf",)
        ),
        weights=Source(
            "HuggingFaceTB/SmolLM2-360M-Instruct",
            "a10cc1512eabd3dde888204e902eca88bddb4951",
            (*_DESCRIPTION, "model.safetensors"),
        ),
        architecture="llama",
        pre_tokenizer="smollm",
        quantisation=GGMLQuantizationType.Q8_0,
        abilities=Abilities(),
    ),
}

_EMBEDDER_FILES = (
    *_DESCRIPTION,
    "1_Pooling/config.json",
    "config_sentence_transformers.json",
    "model.safetensors",
    "modules.json",
    "sentence_bert_config.json",
    "special_tokens_map.json",
)

EMBEDDER = "embedder"
MATCHERS = {"en": "embedder-en"}
"""By language: embedders that match a story with a worked exchange better than the shared one."""

EMBEDDERS = {
    EMBEDDER: Source(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        _EMBEDDER_FILES,
    ),
    MATCHERS["en"]: Source(
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        _EMBEDDER_FILES,
    ),
}


def abilities_of(architecture: str) -> Abilities:
    """Any GGUF file of a preset's architecture, in whatever quantisation, is trusted alike."""
    alike = (x.abilities for x in PRESETS.values() if x.architecture == architecture)
    return next(alike, Abilities())
