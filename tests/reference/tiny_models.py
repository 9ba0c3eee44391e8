"""Tiny random checkpoints, each saved the way its published namesake is, and rows to train on."""

import json
import random

import torch
import transformers as hf
from safetensors.torch import save_file

SENTENCE = "the a red blue old cat dog bird fish sat ran saw ate on in by mat hill pond tree"
WORDS = SENTENCE.split()
LETTERS = sorted(set("".join(WORDS)))
ENCODER = {
    "hidden_size": 16,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "initializer_range": 0.2,
}
T5 = {
    "d_model": 16,
    "d_kv": 8,
    "num_heads": 3,
    "d_ff": 16,
    "num_layers": 2,
    "relative_attention_num_buckets": 8,
    "relative_attention_max_distance": 12,
    "decoder_start_token_id": 0,
}


def make_row(generator, length):
    words = generator.choices(WORDS, k=length)
    return {
        "text": " ".join(words),
        "other": " ".join(generator.choices(WORDS, k=generator.randint(1, 6))),
        "class": WORDS.index(words[0]) % 3,
        "cat": int("cat" in words),
        "dog": int("dog" in words),
        "red": int("red" in words),
        "score": round(length / 7 + 0.013, 3),
        "target": " ".join(words[: 1 + WORDS.index(words[0]) % 6]),
    }


def make_rows(count, longest, seed):
    generator = random.Random(seed)
    lengths = [longest, *(generator.randint(1, 12) for _ in range(count - 1))]
    return [make_row(generator, length) for length in lengths]


def unigram(specials):
    pieces = [(f"▁{word}", -2.0) for word in WORDS] + [(c, -5.0) for c in ["▁", *LETTERS]]
    return [(special, 0.0) for special in specials] + pieces


def numbered(tokens):
    return {token: index for index, token in enumerate(tokens)}


def wordpiece(kind):
    return kind(vocab=numbered(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]))


def byte_pairs():
    merges = [("Ġ", letter) for letter in "tbc"] + [("a", "t")]
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "Ġ", *LETTERS, *map("".join, merges), "<mask>"]
    return hf.RobertaTokenizer(vocab=numbered(tokens), merges=merges)


def roughen(model):
    """Biases of 0 and gains of 1 would hide a mix-up between them."""
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.dim() == 1:
                parameter += 0.1 * torch.randn_like(parameter)
    return model


def bert():
    tokenizer = wordpiece(hf.BertTokenizer)
    config = hf.BertConfig(vocab_size=len(tokenizer), max_position_embeddings=48, **ENCODER)
    weights = roughen(hf.BertForPreTraining(config)).state_dict()
    old_names = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensor
        for name, tensor in weights.items()
    }
    return tokenizer, config, old_names


def distilbert():
    tokenizer = wordpiece(hf.DistilBertTokenizer)
    sizes = {"dim": 16, "n_heads": 2, "hidden_dim": 24, "n_layers": 2, "initializer_range": 0.2}
    config = hf.DistilBertConfig(vocab_size=len(tokenizer), max_position_embeddings=48, **sizes)
    return tokenizer, config, roughen(hf.DistilBertForMaskedLM(config)).state_dict()


def roberta_like(kind, tokenizer):
    sizes = {"max_position_embeddings": 50, "type_vocab_size": 1, "layer_norm_eps": 1e-5}
    return kind(vocab_size=len(tokenizer), **sizes, **ENCODER)


def roberta():
    tokenizer = byte_pairs()
    config = roberta_like(hf.RobertaConfig, tokenizer)
    return tokenizer, config, roughen(hf.RobertaForMaskedLM(config)).state_dict()


def xlm_roberta():
    """With no prefix on its names, like a sentence-transformers model."""
    vocab = [*unigram(["<s>", "<pad>", "</s>", "<unk>"]), ("<mask>", 0.0)]
    tokenizer = hf.XLMRobertaTokenizer(vocab=vocab)
    config = roberta_like(hf.XLMRobertaConfig, tokenizer)
    return tokenizer, config, roughen(hf.XLMRobertaModel(config)).state_dict()


def deberta():
    tokenizer = hf.DebertaV2Tokenizer(vocab=unigram(["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]))
    config = hf.DebertaV2Config(
        vocab_size=len(tokenizer),
        max_position_embeddings=20,
        relative_attention=True,
        position_buckets=8,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type="p2c|c2p",
        position_biased_input=False,
        **ENCODER,
    )
    body = roughen(hf.DebertaV2Model(config)).state_dict()
    return tokenizer, config, {f"deberta.{name}": tensor for name, tensor in body.items()}


def half_trained(model, tokenizer):
    """A random decoder repeats one token and never ends, which would leave beams nothing to do."""
    optimizer = torch.optim.AdamW(model.eval().parameters(), lr=0.01)
    for seed in range(150):
        rows = make_rows(32, 4, seed + 100)
        texts, targets = ([row[key] for row in rows] for key in ("text", "target"))
        batch = tokenizer(texts, text_target=targets, padding=True, return_tensors="pt")
        batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
        model(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return {name: t for name, t in model.state_dict().items() if "embed_tokens" not in name}


def t5_like(**options):
    tokenizer = hf.T5Tokenizer(vocab=unigram(["<pad>", "</s>", "<unk>"]), extra_ids=0)
    config = hf.T5Config(vocab_size=len(tokenizer), **T5, **options)
    return tokenizer, config, roughen(hf.T5ForConditionalGeneration(config))


def t5():
    tokenizer, config, model = t5_like()
    weights = half_trained(model, tokenizer)
    del weights["lm_head.weight"]
    return tokenizer, config, weights


def flan_t5():
    tokenizer, config, model = t5_like(feed_forward_proj="gated-gelu", tie_word_embeddings=False)
    model.lm_head.weight = torch.nn.Parameter(0.2 * torch.randn_like(model.shared.weight))
    weights = half_trained(model, tokenizer)
    config.tie_word_embeddings = False
    return tokenizer, config, weights


def save(build, folder):
    torch.manual_seed(0)
    tokenizer, config, weights = build()
    tokenizer.save_pretrained(folder)
    config.save_pretrained(folder)
    tokens = folder / "tokenizer.json"
    tokens.write_text(json.dumps(json.loads(tokens.read_text()), ensure_ascii=False) + "\n")
    weights = {name: tensor.clone() for name, tensor in weights.items()}
    if build is deberta:
        torch.save(weights, folder / "pytorch_model.bin")
    else:
        save_file(weights, folder / "model.safetensors", {"format": "pt"})
