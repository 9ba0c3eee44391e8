"""Writes tests/tokenizers/fixtures/tokenizers: small tokenizers in every layout that fthpo reads,
with what Transformers makes of some awkward texts. Takes no arguments."""

import shutil
from pathlib import Path

from tokenizer_cases import (
    EDGE_TEXTS,
    PROSE,
    make_deberta,
    model_folder,
    train_sentencepiece,
    write_json,
)
from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)
from transformers import AutoTokenizer

ROOT = Path(__file__).parent.parent / "tokenizers/fixtures/tokenizers"
BERT_SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
ROBERTA_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
# A few of NFKC's rules, since the whole map takes 240 kB.
RULES = {"ﬁ": "fi", "\uff26": "F", "e\u0301": "é", "\t": " ", "\n": " ", "\u00a0": " ", "\x07": ""}
PAIR_LENGTH = 17


def wordpiece(normalizer, splitter):
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    tokenizer.decoder = decoders.WordPiece()
    trainer = trainers.WordPieceTrainer(
        vocab_size=260, special_tokens=BERT_SPECIALS, show_progress=False
    )
    tokenizer.train_from_iterator(PROSE, trainer)
    return tokenizer


def make_berts():
    uncased = wordpiece(normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer())
    folder = model_folder(ROOT / "bert-vocab-txt", "bert")
    uncased.model.save(str(folder))
    write_json(folder / "added_tokens.json", {"newword": uncased.get_vocab_size()})
    # Its tokenizer.json says lower case, but Transformers goes by tokenizer_config.json.
    folder = model_folder(
        ROOT / "distilbert-cased", "distilbert", do_lower_case=False, truncation_side="left"
    )
    uncased.save(str(folder / "tokenizer.json"), pretty=False)


def make_custom():
    steps = [normalizers.NFKD(), normalizers.StripAccents(), normalizers.Lowercase()]
    steps += [normalizers.Replace(Regex(r"\d+"), "1"), normalizers.Replace(".", "!")]
    tokenizer = wordpiece(normalizers.Sequence(steps), pre_tokenizers.Whitespace())
    tokenizer.add_tokens(
        [
            AddedToken("NewWord", single_word=True),
            AddedToken("<tail>", lstrip=True, rstrip=True, normalized=False),
        ]
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A", "[CLS] $B:1 [SEP]:1 $A", [("[CLS]", 2), ("[SEP]", 3)]
    )
    folder = model_folder(ROOT / "custom", "bert", tokenizer_class="PreTrainedTokenizerFast")
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def make_robertas():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=[*ROBERTA_SPECIALS[:-1], AddedToken("<mask>", lstrip=True, special=True)],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(PROSE, trainer)
    tokenizer.model.save(str(model_folder(ROOT / "roberta-merges-txt", "roberta")))
    folder = model_folder(ROOT / "roberta-prefix-space", "roberta", add_prefix_space=True)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def make_unigrams():
    make_deberta(ROOT / "deberta", PROSE, 150, RULES)
    make_deberta(ROOT / "deberta-lower", PROSE, 150, RULES, do_lower_case=True, split_by_punct=True)
    folder = model_folder(ROOT / "xlm-roberta", "xlm-roberta")
    train_sentencepiece(folder / "sentencepiece.bpe.model", PROSE, 150, RULES)
    folder = model_folder(ROOT / "t5", "t5", extra_ids=13, clean_up_tokenization_spaces=True)
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    train_sentencepiece(folder / "spiece.model", PROSE, 150, RULES, **ids)
    saved = model_folder(ROOT / "t5-json", "t5")
    AutoTokenizer.from_pretrained(folder).backend_tokenizer.save(
        str(saved / "tokenizer.json"), pretty=False
    )
    write_json(saved / "tokenizer_config.json", {"extra_ids": 13})


def spaced(ids):
    return " ".join(map(str, ids))


def write_expected(folder):
    """Text i is paired with text i + 1."""
    reference = AutoTokenizer.from_pretrained(folder)
    ids = reference(EDGE_TEXTS, add_special_tokens=False)["input_ids"]
    cut = {"truncation": True, "max_length": PAIR_LENGTH, "return_token_type_ids": True}
    pairs = reference(EDGE_TEXTS[:-1], EDGE_TEXTS[1:], **cut)
    expected = {
        "size": len(reference),
        "ids": [spaced(one) for one in ids],
        "decoded": reference.batch_decode(ids, skip_special_tokens=True),
        "singles": [spaced(one) for one in reference(EDGE_TEXTS, **cut)["input_ids"]],
        "pairs": [spaced(one) for one in pairs["input_ids"]],
        "types": [spaced(one) for one in pairs["token_type_ids"]],
    }
    write_json(folder / "expected.json", expected)


def main():
    shutil.rmtree(ROOT, ignore_errors=True)
    for make in (make_berts, make_custom, make_robertas, make_unigrams):
        make()
    for folder in sorted(ROOT.iterdir()):
        write_expected(folder)
    write_json(ROOT / "cases.json", {"max_length": PAIR_LENGTH, "texts": EDGE_TEXTS})


if __name__ == "__main__":
    main()
