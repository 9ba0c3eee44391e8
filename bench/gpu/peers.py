"""Times PyTorch on a row: the Trainer as it comes, and a loop tuned as far as it goes."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from workload import LEARNING_RATE, PAD_ID, Example, Row

# CUDA graphs need fixed shapes. Finer steps waste less, and each one is another compilation.
PADDING_STEP = 32


def now_s(device: str) -> float:
    if device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def warm_seconds(work: Callable[[], object], device: str) -> float:
    work()
    start_s = now_s(device)
    work()
    return now_s(device) - start_s


def collate(examples: list[Example], multiple: int = 1) -> dict[str, torch.Tensor]:
    width = math.ceil(max(len(example.ids) for example in examples) / multiple) * multiple
    ids = torch.tensor(
        [example.ids + [PAD_ID] * (width - len(example.ids)) for example in examples]
    )
    labels = torch.tensor([example.label for example in examples])
    return {"input_ids": ids, "attention_mask": (ids != PAD_ID).long(), "labels": labels}


def trainer_step_ms(row: Row, folder: Path, device: str) -> float:
    ends_s: list[float] = []

    class Clock(transformers.TrainerCallback):
        def on_epoch_end(self, *_: Any, **__: Any) -> None:
            ends_s.append(now_s(device))

    arguments = transformers.TrainingArguments(
        str(folder),
        per_device_train_batch_size=row.batch,
        learning_rate=LEARNING_RATE,
        num_train_epochs=2,
        bf16=device == "cuda",
        use_cpu=device == "cpu",
        remove_unused_columns=False,
        save_strategy="no",
        logging_strategy="no",
        report_to=[],
        disable_tqdm=True,
    )
    examples: Any = row.examples()
    trainer = transformers.Trainer(
        row.new_model(), arguments, collate, examples, callbacks=[Clock()]
    )
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()
    return (ends_s[1] - ends_s[0]) * 1000 / row.steps


def compiled_step_ms(row: Row, device: str) -> float:
    """torch.compile with CUDA graphs, fused AdamW, and every batch already on the device."""
    model = row.new_model().to(device).train()
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=0, fused=True)
    compiled = (
        torch.compile(model, mode="reduce-overhead", dynamic=False)
        if device == "cuda"
        else torch.compile(model, backend="eager", dynamic=False)
    )
    examples = row.examples()
    padded = (collate(examples[step :: row.steps], PADDING_STEP) for step in range(row.steps))
    batches = [{name: values.to(device) for name, values in batch.items()} for batch in padded]

    def epoch() -> None:
        for batch in batches:
            torch.compiler.cudagraph_mark_step_begin()  # type: ignore[no-untyped-call]
            with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
                loss = compiled(**batch).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

    return warm_seconds(epoch, device) * 1000 / row.steps
