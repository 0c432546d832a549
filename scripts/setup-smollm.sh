#!/bin/sh
# Installs what the verdict benchmark needs to serve a real, bad model: llama-server, and SmolLM2-135M-Instruct.
set -eu
cd "$(dirname "$0")/.."
prefix="$PWD/.tools/llama"

if [ ! -x "$prefix/bin/llama-server" ]; then
    if ! command -v micromamba >/dev/null; then
        cat >&2 <<END
The benchmark needs $prefix/bin/llama-server.
It comes from conda-forge, through micromamba, which is not installed.
Install it (https://mamba.readthedocs.io) and run this again, or link your own build there.
END
        exit 1
    fi
    echo "Installing llama.cpp into .tools/llama"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge 'llama.cpp=*=cpu*'
fi

if [ ! -f .tools/smollm2.gguf ]; then
    echo "Downloading SmolLM2-135M-Instruct (270 MB) and writing .tools/smollm2.gguf"
    uv=$(command -v uv || echo .tools/bin/uv)
    "$uv" run --quiet --no-project --with gguf --with huggingface-hub \
        python scripts/write_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct .tools/smollm2.gguf || {
        echo "The model could not be fetched from Hugging Face. Put a GGUF of it at .tools/smollm2.gguf." >&2
        exit 1
    }
fi
