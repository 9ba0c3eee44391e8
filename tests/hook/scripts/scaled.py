"""A Seq2SeqTrainer whose loss scaling skips its first steps, and whose weights later turn NaN."""

import math

import tiny
import torch
from transformers import (
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    T5Config,
    T5ForConditionalGeneration,
    TrainerCallback,
)


class Poison(TrainerCallback):
    def on_epoch_begin(self, args, state, control, model, **_):
        if state.epoch == 1:
            print("skipped steps:", 24 - round(math.log2(trainer.accelerator.scaler.get_scale())))
            model.shared.weight.data.fill_(math.nan)


sizes = {"d_model": 8, "d_ff": 8, "d_kv": 4, "num_layers": 1, "num_heads": 2}
rows = [{**row, "labels": row["input_ids"]} for row in tiny.rows(60, 1)]
trainer = Seq2SeqTrainer(
    model=T5ForConditionalGeneration(T5Config(vocab_size=25, decoder_start_token_id=0, **sizes)),
    args=tiny.arguments(Seq2SeqTrainingArguments, per_device_train_batch_size=1, max_grad_norm=0),
    train_dataset=rows,
    eval_dataset=rows[:4],
    callbacks=[Poison()],
)
trainer.accelerator.scaler = torch.amp.GradScaler("cpu", init_scale=2.0**24)
# Gradients overflow as they would in fp16.
trainer.model.shared.weight.register_hook(lambda gradient: gradient.half().float())
trainer.train()
