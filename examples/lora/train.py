"""Teaches a small language model to route a tenant's message, with LoRA and TRL's SFTTrainer."""

import argparse
from pathlib import Path

import torch
from datasets import load_dataset
from peft import LoraConfig
from trl import SFTConfig, SFTTrainer

MODEL = "distilbert/distilgpt2"
DATA = Path(__file__).resolve().parent.parent / "quickstart"
FILES = {split: str(DATA / f"{split}.csv") for split in ("train", "validation")}

parser = argparse.ArgumentParser()
parser.add_argument("--rank", type=int, default=8)
parser.add_argument("--alpha", type=int, default=16)
options = parser.parse_args()

rows = load_dataset("csv", data_files=FILES)
rows = rows.map(
    lambda row: {"prompt": f"{row['message']}\nTeam:", "completion": f" {row['team']}"},
    remove_columns=["message", "team"],
)

SFTTrainer(
    model=MODEL,
    args=SFTConfig(num_train_epochs=1, bf16=torch.cuda.is_available()),
    train_dataset=rows["train"],
    eval_dataset=rows["validation"],
    peft_config=LoraConfig(task_type="CAUSAL_LM", r=options.rank, lora_alpha=options.alpha),
).train()
