"""Writes metrics.json: seeded inputs, scored by scikit-learn, SciPy, sacreBLEU and rouge-score."""

import json
import random
import warnings
from pathlib import Path

import numpy as np
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from scipy import stats
from sklearn import metrics

WORDS = [
    *("the", "The", "cat", "sat", "on", "a", "mat", "café", "£20-25", "3.5", "1,000", "it's"),
    *("well-known", "end.", "U.S.A.", "(yes)", "a,b", "wait...", "5.", ".5", "é,", "&amp;"),
    *("&quot;hi&quot;", "x/y", "non-\nstop", "line\nbreak", "no\u00a0break", "<skipped>", "😀"),
]


def case(logits, truth, values):
    return {
        "outputs": logits.shape[1],
        "logits": logits.ravel().tolist(),
        "truth": truth.ravel().tolist(),
        "metrics": {f"eval_{name}": float(value) for name, value in values.items()},
    }


def classes(logits, truth):
    guess = logits.argmax(1)
    f1 = {
        f"f1_{average}": metrics.f1_score(truth, guess, average=average)
        for average in ("macro", "micro", "weighted")
    }
    values = {
        "accuracy": metrics.accuracy_score(truth, guess),
        "f1": f1["f1_macro"],
        "precision": metrics.precision_score(truth, guess, average="macro"),
        "recall": metrics.recall_score(truth, guess, average="macro"),
        "matthews_correlation": metrics.matthews_corrcoef(truth, guess),
    }
    return case(logits, truth, values | f1)


def labels(logits, truth):
    guess = logits > 0
    values = {
        "f1_micro": metrics.f1_score(truth, guess, average="micro"),
        "f1_macro": metrics.f1_score(truth, guess, average="macro"),
        "roc_auc": metrics.roc_auc_score(truth, logits, average="micro"),
        "accuracy": metrics.accuracy_score(truth, guess),
    }
    return case(logits, truth, values)


def scores(guess, truth):
    values = {
        "mse": metrics.mean_squared_error(truth, guess),
        "mae": metrics.mean_absolute_error(truth, guess),
        "pearson": stats.pearsonr(truth, guess).statistic,
        "spearman": stats.spearmanr(truth, guess).statistic,
    }
    return case(guess[:, None], truth, values)


def texts(rows):
    """Each row is an output and then its references."""
    most = max(map(len, rows))
    references = [[row[i] if i < len(row) else None for row in rows] for i in range(1, most)]
    scorer = RougeScorer(["rougeL"])
    rouge = [scorer.score_multi(row[1:], row[0])["rougeL"].fmeasure for row in rows]
    matches = [row[0].strip() in map(str.strip, row[1:]) for row in rows]
    values = {
        "eval_rougeL": np.mean(rouge),
        "eval_bleu": sacrebleu.corpus_bleu([row[0] for row in rows], references).score,
        "eval_exact_match": np.mean(matches),
    }
    return {"texts": rows, "metrics": values}


def random_texts(chance, noise):
    def altered(words):
        kept = [chance.choice(WORDS) if chance.random() < noise else word for word in words]
        return " ".join(word for word in kept if chance.random() > noise / 2)

    sentences = [chance.choices(WORDS, k=chance.randint(1, 10)) for _ in range(8)]
    return [[altered(words) for _ in range(chance.randint(2, 4))] for words in sentences]


def all_cases():
    draw, chance = np.random.default_rng(1), random.Random(1)

    def quarters(*shape):
        """Exact in fp32, and often tied."""
        return np.round(draw.normal(size=shape) * 4) / 4

    def leaning(truth, width):
        return quarters(len(truth), width) + np.eye(width)[truth]

    picks = [(draw.integers(width, size=rows), width) for rows, width in [(30, 2), (40, 5), (6, 9)]]
    flags = [(draw.random((20, 4)) < share).astype(int) for share in (0.05, 0.3, 0.6)]
    targets = [quarters(rows) for rows in (2, 10, 40)]
    return {
        "single_label_classification": [
            *(classes(leaning(truth, width), truth) for truth, width in picks),
            classes(np.zeros((4, 3)), np.array([0, 1, 2, 2])),
            classes(np.eye(2), np.array([1, 0])),
        ],
        "multi_label_classification": [
            *(labels(quarters(20, 4) + truth - 1, truth) for truth in flags),
            labels(-np.ones((2, 3)), np.array([[1, 0, 0], [0, 0, 0]])),
            labels(quarters(2, 2), np.zeros((2, 2), dtype=int)),
        ],
        "regression": [
            *(scores(truth + quarters(len(truth)), truth) for truth in targets),
            scores(np.full(4, 1.5), np.arange(4.0)),
            scores(1e6 - np.arange(4.0), np.arange(4.0)),
        ],
        "text_to_text": [
            *(texts(random_texts(chance, noise)) for noise in (0, 0.1, 0.2, 0.4, 0.8)),
            texts([["", "a cat"], ["a cat", ""]]),
            texts([["yes", "yes "], ["no", "yes"]]),
            texts([["the the the the cat-\n", "the cat sat", "a cat sat on the mat now"]]),
        ],
    }


def main():
    warnings.simplefilter("ignore")
    groups = [
        f'"{task}": [\n' + ",\n".join(json.dumps(one, ensure_ascii=False) for one in cases) + "]"
        for task, cases in all_cases().items()
    ]
    Path(__file__).with_suffix(".json").write_text("{" + ",\n".join(groups) + "}\n", "utf-8")


if __name__ == "__main__":
    main()
