"""Teaches a small language model to name a text's label, with LoRA and TRL's SFTTrainer."""

import argparse
from pathlib import Path

import torch
from datasets import load_dataset
from peft import LoraConfig
from trl import SFTConfig, SFTTrainer

MODEL = "distilbert/distilgpt2"
DATA = Path(__file__).resolve().parent.parent / "quickstart" / "tickets.csv"

parser = argparse.ArgumentParser()
parser.add_argument("--rank", type=int, default=8)
parser.add_argument("--alpha", type=int, default=16)
options = parser.parse_args()

rows = load_dataset("csv", data_files=str(DATA), split="train")
rows = rows.map(
    lambda row: {"prompt": f"{row['text']}\nLabel:", "completion": f" {row['label']}"},
    remove_columns=rows.column_names,
)
splits = rows.train_test_split(test_size=0.2, seed=0)

SFTTrainer(
    model=MODEL,
    args=SFTConfig(num_train_epochs=1, bf16=torch.cuda.is_available()),
    train_dataset=splits["train"],
    eval_dataset=splits["test"],
    peft_config=LoraConfig(task_type="CAUSAL_LM", r=options.rank, lora_alpha=options.alpha),
).train()
