"""Writes tests/tokenizers/fixtures/weights: one small state dict in every layout that fthpo reads,
saved by PyTorch and safetensors, with its values. Takes no arguments."""

import json
import os
import shutil
from collections import OrderedDict
from pathlib import Path

import torch
from safetensors.torch import save_file

ROOT = Path(__file__).parent.parent / "tokenizers/fixtures/weights"


class MakesAFolder:
    """Makes the folder `ran` when Python unpickles it."""

    def __reduce__(self):
        return os.mkdir, ("ran",)


def state_dict():
    torch.manual_seed(0)
    matrix = torch.randn(3, 4)
    state = OrderedDict(
        matrix=matrix,
        tied=matrix,
        transposed=matrix.T,
        window=matrix[1:, 1::2],
        repeated=matrix[2].expand(2, 4),
        scalar=torch.tensor(2.5),
        empty=torch.zeros(0, 3),
        half=torch.tensor([0.1, -2, 65504, 6e-8, -3e-5, 0, float("inf")], dtype=torch.float16),
        brain=torch.randn(2, 1, 3).bfloat16(),
        double=torch.randn(2).double(),
        parameter=torch.nn.Parameter(torch.randn(2)),
        position_ids=torch.arange(3).expand(1, -1),
    )
    state._metadata = OrderedDict({"": {"version": 1}})
    return state


def save_safetensors(state, path):
    save_file({name: t.detach().contiguous().clone() for name, t in state.items()}, path)


def save_shards(state, folder, name, save):
    stem, suffix = name.split(".")
    files = {key: f"{stem}-0000{i % 2 + 1}-of-00002.{suffix}" for i, key in enumerate(state)}
    for file in set(files.values()):
        save({key: state[key] for key in state if files[key] == file}, folder / file)
    (folder / f"{name}.index.json").write_text(json.dumps({"weight_map": files}) + "\n")


def new_folder(name):
    (ROOT / name).mkdir(parents=True)
    return ROOT / name


def main():
    shutil.rmtree(ROOT, ignore_errors=True)
    state = state_dict()
    save_safetensors(state, new_folder("safetensors") / "model.safetensors")
    save_shards(state, new_folder("safetensors-shards"), "model.safetensors", save_safetensors)
    save_shards(state, new_folder("torch-shards"), "pytorch_model.bin", torch.save)
    for name, saved, options in [
        ("torch", state, {}),
        ("torch-protocol-4", state, {"pickle_protocol": 4}),
        ("torch-unzipped", state, {"_use_new_zipfile_serialization": False}),
        ("torch-with-code", {**state, "extra": MakesAFolder()}, {}),
        ("torch-nested", {"state_dict": state, "epoch": 3}, {}),
    ]:
        torch.save(saved, new_folder(name) / "pytorch_model.bin", **options)
    expected = {
        name: {"shape": list(t.shape), "values": t.float().flatten().tolist()}
        for name, t in state.items()
        if t.is_floating_point()
    }
    (ROOT / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
