"""Turning a Llama-style model's safetensors into a GGUF file, one tensor at a time."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType
from numpy.typing import NDArray
from safetensors import safe_open

from handrail.llm.presets import Preset
from handrail.progress import Progress


def convert(folder: Path, preset: Preset, target: Path, progress: Progress) -> None:
    config = _read_json(folder / "config.json")
    writer = gguf.GGUFWriter(target, preset.architecture)
    _describe_model(writer, config, preset)
    _describe_tokenizer(writer, folder, config, preset)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    shards: list[Any] = [safe_open(path, "pt") for path in sorted(folder.glob("*.safetensors"))]
    tensors = [(shard, name) for shard in shards for name in sorted(shard.keys())]
    for shard, name in tensors:
        shape = shard.get_slice(name).get_shape()
        kind = _storage_type(name, len(shape), preset)
        byte_shape = gguf.quant_shape_to_byte_shape(shape, kind)
        renamed = str(names.get_name(name, try_suffixes=[".weight"]))
        size = int(np.prod(byte_shape))
        writer.add_tensor_info(renamed, byte_shape, np.dtype(np.uint8), size, kind)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for done, (shard, name) in enumerate(tensors, 1):
        weights = _in_rotary_order(name, shard.get_tensor(name).float().numpy(), config)
        writer.write_tensor_data(gguf.quantize(weights, _storage_type(name, weights.ndim, preset)))
        progress("Converting to GGUF", done, len(tensors))
    writer.close()


def _storage_type(name: str, dimensions: int, preset: Preset) -> GGMLQuantizationType:
    if dimensions == 1:
        return GGMLQuantizationType.F32
    # The embedding table is also the output layer, which suffers most from coarse rounding.
    return GGMLQuantizationType.Q8_0 if "embed_tokens" in name else preset.quantisation


def _in_rotary_order(
    name: str, weights: NDArray[np.float32], config: dict[str, Any]
) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring rows of a head; transformers pairs its two halves."""
    for projection, count in (("q_proj", "num_attention_heads"), ("k_proj", "num_key_value_heads")):
        if projection in name:
            halves = weights.reshape(config[count], 2, -1, weights.shape[1])
            return halves.swapaxes(1, 2).reshape(weights.shape)
    return weights


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any], preset: Preset) -> None:
    writer.add_name(preset.weights.repository)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{preset.quantisation.name}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], preset: Preset
) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    vocabulary = {number: text for text, number in tokenizer["model"]["vocab"].items()} | added
    numbers = range(config["vocab_size"])
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(preset.pre_tokenizer)
    writer.add_token_list([vocabulary[number] for number in numbers])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if number in added else gguf.TokenType.NORMAL for number in numbers]
    )
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = folder / "chat_template.jinja"
    writer.add_chat_template(
        template.read_text(encoding="utf-8")
        if template.exists()
        else _read_json(folder / "tokenizer_config.json")["chat_template"]
    )


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
