"""Tiny encoders with random weights, and the settings that use them."""

import json
import string
from itertools import chain

from mmic.features.hub import pin
from tests.making import WORDS

SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}


def write_encoders(folder):
    import torch
    from transformers import (
        BertConfig,
        BertForSequenceClassification,
        BertModel,
        BertTokenizer,
        ResNetConfig,
        ResNetModel,
        SiglipConfig,
        SiglipModel,
    )

    torch.manual_seed(0)
    symbols = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *symbols, *(f"##{s}" for s in symbols)]
    tokenizer = BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)})
    BertModel(BertConfig(vocab_size=len(pieces), **SMALL)).save_pretrained(folder / "bert")
    tokenizer.save_pretrained(folder / "bert")

    # Without layers, the mean of its word vectors says which words a text has.
    words = [*pieces, *" ".join(chain.from_iterable(WORDS)).split()]
    config = BertConfig(
        vocab_size=len(words), **SMALL | {"hidden_size": 128, "num_hidden_layers": 0}
    )
    subject = BertModel(config)
    for table in (subject.embeddings.position_embeddings, subject.embeddings.token_type_embeddings):
        torch.nn.init.zeros_(table.weight)
    subject.save_pretrained(folder / "subject")
    BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(
        folder / "subject"
    )

    config = ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])
    ResNetModel(config).save_pretrained(folder / "resnet")

    text = SMALL | {
        "vocab_size": len(pieces),
        "bos_token_id": 2,
        "eos_token_id": 3,
        "pad_token_id": 0,
    }
    config = SiglipConfig(text_config=text, vision_config=SMALL | {"image_size": 32})
    SiglipModel(config).save_pretrained(folder / "siglip")
    tokenizer.save_pretrained(folder / "siglip")

    config = BertConfig(vocab_size=len(pieces), num_labels=1, **SMALL)
    reranker = BertForSequenceClassification(config)
    torch.nn.init.constant_(reranker.classifier.bias, -20)  # so that it finds no claim by chance
    reranker.save_pretrained(folder / "reranker")
    tokenizer.save_pretrained(folder / "reranker")

    scaling = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    for name in ("resnet", "siglip"):
        (folder / name / "preprocessor_config.json").write_text(json.dumps(scaling))


def tiny_params(folder):
    bert, resnet, siglip = (pin(str(folder / name)) for name in ("bert", "resnet", "siglip"))
    return {
        "features": {
            "text": {"encoder": bert, "max_tokens": 64},
            "image": {"encoder": resnet, "size": 32},
            "plus": {
                "texts": [bert, siglip],
                "images": [siglip],
                "image_size": 32,
                "multilingual": pin(str(folder / "subject")),
            },
            "subject": pin(str(folder / "subject")),
            "precision": "fp32",
        },
        "models": {"head": {"hidden": 16}, "frozen": {"epochs": 3}, "cited": {"epochs": 2}},
        "study": {"repeats": 1, "classes": [2], "curve": {"local_posts": [25]}},
        "search": dict.fromkeys(["encoder", "multilingual"], pin(str(folder / "subject")))
        | {"reranker": pin(str(folder / "reranker"))},
        "report": {"resamples": 100},
    }
