"""The rows of training steps, evaluation and generation."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.direct import Timings
from harness.examples import Settings, write_files
from harness.setting import Setting
from harness.table import Line, faster, smaller

from cpu import workloads
from cpu.sides import floor_s, our_timings, peer_timings
from cpu.workloads import MINILM, T5, Model


def epoch_s(timings: Timings) -> float:
    return float(timings.epochs[-1]["train_s"])


def evaluation_s(timings: Timings) -> float:
    return float(timings.epochs[-1]["evaluate_s"])


@dataclass(frozen=True)
class Training:
    """Two epochs of a few different batches. The first warms up, and the second is timed."""

    model: Model
    set_name: str
    batch: int = 16
    steps: int = 4

    @property
    def goal(self) -> float:
        return 2 if self.set_name == "pubmedqa" else 2.5 if self.model.is_base else 3

    def measure(self, setting: Setting) -> Iterator[Line]:
        source = workloads.model_source(setting, self.model)
        examples = workloads.shuffled_examples(setting, self.set_name)[: setting.size(4000, 50)]
        batch, steps = setting.size(self.batch, 4), setting.size(self.steps, 2)
        rows = workloads.typical_rows(source, examples, batch, steps)
        settings = write_files(setting.folder, rows, rows[:1]) | {
            "model": source,
            "per_device_train_batch_size": batch,
            "num_train_epochs": 2,
            **workloads.task_settings(self.set_name, examples),
        }
        ours, peer = our_timings(setting, settings), peer_timings(settings, epoch_s)
        tokens, padded = workloads.step_tokens(workloads.token_counts(source, rows), batch)
        work = f"{self.model.name}, {self.set_name}, batch {batch}"
        times_s = epoch_s(ours) / steps, epoch_s(peer) / steps
        floor = floor_s(setting, source, rows, steps)
        step = f"A step: {work} ({tokens:,.0f} tokens, {padded:,.0f} padded)"
        yield faster(step, *times_s, self.goal, floor)
        memory_goal = 0.7 if self.model.is_base else 0.5
        yield smaller(f"Peak memory: {work}", ours.peak_mib, peer.peak_mib, memory_goal)


def evaluation_times_s(setting: Setting, settings: Settings) -> tuple[float, float]:
    """Of the second evaluation. The tiny rate leaves both sides with the same weights."""
    settings = settings | {"num_train_epochs": 2, "learning_rate": 1e-12}
    ours, peer = our_timings(setting, settings), peer_timings(settings, evaluation_s)
    return evaluation_s(ours), evaluation_s(peer)


def evaluation(setting: Setting) -> Iterator[Line]:
    source = workloads.model_source(setting, MINILM)
    examples = workloads.shuffled_examples(setting, "esnli")
    rows = examples[: setting.size(512, 8)]
    settings = write_files(setting.folder, examples[-4:], rows) | {"model": source}
    times_s = evaluation_times_s(setting, settings | workloads.task_settings("esnli", examples))
    floor = floor_s(setting, source, rows, 1, "--forward-only")
    yield faster(f"Evaluation: MiniLM, {len(rows)} rows of esnli", *times_s, 3, floor)


def generation(setting: Setting) -> Iterator[Line]:
    """Translation, because the pretrained T5 does that already, at a natural length."""
    examples = workloads.shuffled_examples(setting, "esnli")
    premises = list(dict.fromkeys(example["text"] for example in examples))
    for beams, count in [(1, 64), (4, 32)]:
        rows = [{"text": text, "target": text} for text in premises[: setting.size(count, 2)]]
        settings = write_files(setting.folder, rows[:2], rows) | {
            "model": workloads.model_source(setting, T5),
            "prefix": "translate English to German: ",
            "generation_num_beams": beams,
            "generation_max_length": setting.size(64, 4),
        }
        search = f"{beams} beams" if beams > 1 else "greedy"
        work = f"Generation and loss: T5-small, {search}, {len(rows)} esnli premises into German"
        yield faster(work, *evaluation_times_s(setting, settings), 3)
