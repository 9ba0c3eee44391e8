"""Writes what Transformers computes, for the trainer's parity tests to compare with.

With no arguments it rewrites the committed tiny models beside this script. To check real ones:

    python tests/reference/write_references.py --out /tmp/real google-t5/t5-small ...
    FTHPO_REFERENCES=/tmp/real CK_RUN_CASE=parity build/tests/test-trainer-parity
"""

import argparse
import json
import re
import shutil
import tempfile
from pathlib import Path

import tiny_models
import torch
import transformers as hf
from safetensors.torch import save_file

STEPS, BATCH_ROWS, ROWS = 20, 4, 14
CLASSES = {"text": ["text", "other"], "label": "class"}
LABELS = {"text": "text", "label": ["cat", "dog", "red"]}
SCORES = {"text": ["text", "other"], "label": "score"}
TEXTS = {"text": "text", "target": "target"}
TINY = {
    "bert": CLASSES | {"weight_decay": 0.5, "warmup_steps": 4, "label_smoothing_factor": 0.1},
    "distilbert": LABELS | {"lr_scheduler_type": "cosine", "warmup_steps": 0.11},
    "roberta": SCORES | {"layerwise_lr_decay": 0.6, "max_grad_norm": 0},
    "xlm_roberta": CLASSES | {"frozen_layers": 1, "lr_scheduler_type": "constant"},
    "deberta": CLASSES | {"adam_beta1": 0.7, "adam_beta2": 0.9, "adam_epsilon": 1e-4},
    "t5": TEXTS | {"weight_decay": 0.5, "label_smoothing_factor": 0.1},
    "flan_t5": TEXTS | {"frozen_layers": 1, "lr_scheduler_type": "constant_with_warmup"},
}
DECODINGS = [
    {"num_beams": 1, "max_length": 12},
    {"num_beams": 1, "max_length": 12, "repetition_penalty": 2.5},
    {"num_beams": 4, "max_length": 12},
    {"num_beams": 3, "max_length": 4},
    {"num_beams": 3, "max_length": 12, "repetition_penalty": 1.5, "length_penalty": 2.0},
]
DROPOUT_DRAWS = 1000


def as_list(columns):
    return columns if isinstance(columns, list) else [columns]


def label_of(row, columns):
    return [float(row[name]) for name in columns] if isinstance(columns, list) else row[columns]


def encode(tokenizer, row, settings):
    texts = [row[column] for column in as_list(settings["text"])]
    example = dict(tokenizer(*texts, truncation=True, max_length=settings["max_length"]))
    if "target" in settings:
        return example | {"labels": tokenizer(text_target=row["target"])["input_ids"]}
    return example | {"labels": label_of(row, settings["label"])}


def load(name, settings, dropout=False):
    """The model with its task's head, and the names that its checkpoint lacked."""
    config = hf.AutoConfig.from_pretrained(name)
    if not dropout:
        config.update({key: 0.0 for key in config.to_dict() if "dropout" in key})
    kind = hf.AutoModelForSeq2SeqLM
    if "label" in settings:
        config.num_labels = 1 if settings["label"] == "score" else 3
        kind = hf.AutoModelForSequenceClassification
    torch.manual_seed(1)
    model, report = kind.from_pretrained(
        name, config=config, dtype=torch.float32, output_loading_info=True
    )
    return model, report["missing_keys"]


def depth_of(name, config):
    layers = config.num_hidden_layers
    if found := re.search(r"(decoder\.)?(?:block|layer)\.(\d+)", name):
        return 1 + int(found[2]) + (layers if found[1] else 0)
    if "final_layer_norm" in name:
        return layers * (2 if name.startswith("decoder") else 1)
    return 2 * layers + 1 if "lm_head" in name else layers + 1 if is_head(name) else 0


def is_head(name):
    return "classifier" in name or "pooler" in name


def layerwise_optimizer(model, settings):
    top, decay = model.config.num_hidden_layers + 1, settings["layerwise_lr_decay"]
    groups = [
        {
            "params": [p],
            "lr": settings["learning_rate"] * decay ** (top - depth_of(n, model.config)),
        }
        for n, p in model.named_parameters()
    ]
    return torch.optim.AdamW(groups, weight_decay=0)


class RecordingTrainer(hf.Trainer):
    """Takes the rows in order, and keeps each step's loss unrounded."""

    def _get_train_sampler(self, *_):
        return torch.utils.data.SequentialSampler(self.train_dataset)

    def training_step(self, *arguments, **options):
        loss = super().training_step(*arguments, **options)
        self.losses.append(loss.item())
        return loss


def train(model, examples, collate, settings):
    known = hf.TrainingArguments.__dataclass_fields__
    shared = {key: value for key, value in settings.items() if key in known}
    optimizer = layerwise_optimizer(model, settings) if "layerwise_lr_decay" in settings else None
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"save_strategy": "no", "report_to": [], "disable_tqdm": True, "use_cpu": True}
        arguments = hf.TrainingArguments(folder, **quiet, **shared)
        trainer = RecordingTrainer(
            model, arguments, collate, examples, optimizers=(optimizer, None)
        )
        trainer.losses = []
        trainer.train()
    return trainer.losses


def unpadded(logits, batch):
    return logits[batch["labels"] >= 0] if logits.dim() == 3 else logits


@torch.no_grad()
def dropout_variance(name, settings, batch):
    """How much the logits vary under the model's own dropout, to which every site adds."""
    model = load(name, settings, dropout=True)[0].train()
    draws = [unpadded(model(**batch).logits, batch) for _ in range(DROPOUT_DRAWS)]
    return torch.stack(draws).var(0).mean().item()


def first_batch_tensors(model, batch, new_names):
    output = model(**batch)
    output.loss.backward()
    tensors = {"logits": unpadded(output.logits, batch)}
    for name, parameter in model.named_parameters():
        if parameter.grad is not None:
            tensors[f"gradient.{name}"] = parameter.grad
        if name in new_names:
            tensors[f"initial.{name}"] = parameter
    model.zero_grad()
    return {name: tensor.detach().clone() for name, tensor in tensors.items()}


def generate(model, examples, decoding):
    """One input at a time, so that no output is padded."""
    inputs = [torch.tensor([example["input_ids"]]) for example in examples]
    outputs = [model.generate(ids, do_sample=False, **decoding)[0, 1:].tolist() for ids in inputs]
    return decoding | {"tokens": outputs}


def write_reference(name, rows, settings, folder):
    settings = settings | {"max_steps": STEPS, "per_device_train_batch_size": BATCH_ROWS}
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    model, new_names = load(name, settings)
    for key, parameter in model.named_parameters():
        parameter.requires_grad = depth_of(key, model.config) > settings.get("frozen_layers", -1)
    examples = [encode(tokenizer, row, settings) for row in rows]
    collate, generated = hf.DataCollatorWithPadding(tokenizer), []
    if "target" in settings:
        collate = hf.DataCollatorForSeq2Seq(tokenizer, model)
        generated = [generate(model, examples, decoding) for decoding in DECODINGS]
    tensors = first_batch_tensors(model, collate(examples[:BATCH_ROWS]), new_names)
    save_file(tensors, folder / "reference.safetensors")
    losses = train(model, examples, collate, settings)
    reference = {"settings": settings, "losses": losses, "generated": generated}
    if "model" not in settings:
        batch = collate(examples[:BATCH_ROWS])
        reference["dropout_variance"] = dropout_variance(name, settings, batch)
    (folder / "reference.json").write_text(json.dumps(reference) + "\n")


def start(out, longest):
    rows = tiny_models.make_rows(ROWS, longest, seed=3)
    out.mkdir(parents=True, exist_ok=True)
    (out / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return rows


def write_tiny(out):
    shutil.rmtree(out, ignore_errors=True)
    rows = start(out, longest=26)
    for name, settings in TINY.items():
        tiny_models.save(getattr(tiny_models, name), out / name)
        settings = settings | {"learning_rate": 0.005, "max_length": 48}
        write_reference(out / name, rows, settings, out / name)


def write_real(out, names):
    rows = start(out, longest=140)
    for name in names:
        task = TEXTS if hf.AutoConfig.from_pretrained(name).is_encoder_decoder else CLASSES
        settings = task | {"model": name, "learning_rate": 2e-5, "max_length": 192}
        folder = out / Path(name).name
        folder.mkdir(exist_ok=True)
        write_reference(name, rows, settings | {"weight_decay": 0.01}, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", help="Hub names or absolute folders")
    parser.add_argument("--out", type=Path, help="where to write the references of these models")
    options = parser.parse_args()
    if bool(options.models) != bool(options.out):
        parser.error("name both the models and --out, or neither")
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    if options.models:
        write_real(options.out, options.models)
    else:
        write_tiny(Path(__file__).parent / "models")
