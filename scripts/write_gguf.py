"""Writes a SmolLM model as a GGUF file: `write_gguf.py MODEL FILE`. llama.cpp's own converter would need PyTorch.

The weights are 32-bit: conda-forge's build has no AVX, without which smaller types are slower. With a build that has
it, `llama-quantize` makes the file smaller and faster.
"""

import json
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "llama-bpe"}  # By architecture.
# SmolLM3's own template makes it think first, which takes minutes on a CPU.
NO_THINKING_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.role == 'system' %}Reasoning Mode: /no_think\n\n{% endif %}{{ message.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n<think>\n\n</think>\n{% endif %}"
)


def tensors(safetensors: bytes) -> Iterator[tuple[str, np.ndarray]]:
    start = 8 + int.from_bytes(safetensors[:8], "little")
    for name, entry in json.loads(safetensors[8:start]).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16", entry  # The upper half of a float32.
            begin, end = entry["data_offsets"]
            halves = np.frombuffer(safetensors[start + begin : start + end], "<u2")
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def main(model: str, path: Path) -> None:
    folder = Path(snapshot_download(model, allow_patterns=["config.json", "tokenizer*.json", "model*.safetensors"]))
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    architecture = config["model_type"]
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    draft = path.with_suffix(".draft")
    out = gguf.GGUFWriter(draft, architecture, use_temp_file=True)
    out.add_name(model)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(PRE_TOKENIZERS[architecture])
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    out.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(NO_THINKING_TEMPLATE if architecture == "smollm3" else chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    shards = (tensors(file.read_bytes()) for file in sorted(folder.glob("model*.safetensors")))
    for name, weights in chain.from_iterable(shards):
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, where Transformers rotates halves.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        out.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weights)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    draft.replace(path)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
