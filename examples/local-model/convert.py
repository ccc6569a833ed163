"""Packs a downloaded SmolLM2 checkpoint into the 8-bit GGUF file that llama.cpp loads.

usage: convert.py CHECKPOINT_FOLDER OUTPUT
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (teaches numpy the checkpoint's bfloat16)
import numpy
from safetensors import safe_open


def describe_network(writer, config):
    settings = {
        writer.add_block_count: "num_hidden_layers",
        writer.add_context_length: "max_position_embeddings",
        writer.add_embedding_length: "hidden_size",
        writer.add_feed_forward_length: "intermediate_size",
        writer.add_head_count: "num_attention_heads",
        writer.add_head_count_kv: "num_key_value_heads",
        writer.add_layer_norm_rms_eps: "rms_norm_eps",
        writer.add_rope_freq_base: "rope_theta",
    }
    for add, key in settings.items():
        add(config[key])


def describe_tokenizer(writer, folder):
    tokens, _, kinds = zip(*gguf.BpeVocab(folder).all_tokens())
    added = json.loads((folder / "tokenizer.json").read_bytes())["added_tokens"]
    kinds = list(kinds)
    for token in added:
        kinds[token["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def pair_rotary_rows(weights, head_size):
    """The checkpoint keeps each head's rotary halves apart; llama.cpp wants them alternating."""
    within_head = numpy.arange(head_size).reshape(2, -1).T.ravel()
    head_starts = numpy.arange(0, len(weights), head_size)
    return weights[(head_starts[:, None] + within_head).ravel()]


def add_weights(writer, folder, config):
    llama_names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with safe_open(folder / "model.safetensors", "numpy") as checkpoint:
        for key in checkpoint.keys():
            weights = checkpoint.get_tensor(key).astype(numpy.float32)
            name = llama_names.get_name(key.removesuffix(".weight"))
            if name.endswith(("attn_q", "attn_k")):
                weights = pair_rotary_rows(weights, head_size)
            kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim > 1 else "F32"]
            writer.add_tensor(f"{name}.weight", gguf.quantize(weights, kind), raw_dtype=kind)


def main(folder, output):
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(output, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer, folder)
    add_weights(writer, folder, config)
    for finish in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        finish()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
