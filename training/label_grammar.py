"""Label the sources of a recipe's last stage for the grammar head, in the file that its `grammar_labels` names.

pip install ".[grammar]" && python -m spacy download en_core_web_trf
python training/label_grammar.py training/recipes/default.yaml --data_dir data
"""

import argparse
import dataclasses
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from grammar_rules import Token, label
from tqdm.auto import tqdm

from editcl_hf.cli.recipe import parse_stages
from editcl_hf.data.schema import column

Parse = tuple[str, Sequence[Token]]


def parse(sources: Sequence[str], parser: str, bf16: bool) -> tuple[Iterator[Parse], str]:
    """The parses, and the parser's name and terms."""
    import spacy

    nlp = spacy.load(parser, exclude=["ner", "lemmatizer", "attribute_ruler"])
    if bf16:
        for layer in nlp.get_pipe("transformer").model.walk():  # type: ignore[attr-defined]
            for shim in layer.shims:
                shim._model.to(torch.bfloat16).register_forward_hook(_as_floats)
    documents = tqdm(nlp.pipe(sorted(sources, key=len), batch_size=24), "Parsing", len(sources))
    parses = ((doc.text, [Token(word.idx, word.head.i, word.dep_, word.tag_) for word in doc]) for doc in documents)
    return parses, f"spaCy's {nlp.lang}_{nlp.meta['name']} {nlp.meta['version']}: {nlp.meta['license']}"


def _as_floats(module: object, inputs: object, output: Any) -> None:
    output.all_outputs = [states.float() for states in output.all_outputs]


def write_labels(parses: Iterable[Parse], parser: str, path: str) -> None:
    rows = []
    for source, tokens in parses:
        parents, harms = label(source, tokens)
        harm_bytes = (255 * harms).round().astype(np.uint8).tobytes()
        rows.append({"source": source, "parent_labels": parents, "harm_labels": harm_bytes})
    terms = f"Grammar labels, model-labelled with {parser}"
    pq.write_table(pa.Table.from_pylist(rows, metadata={"terms": terms}), path)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--parser", default="en_core_web_trf", help="a spaCy pipeline, or its folder")
    options.add_argument("--bf16", action="store_true", help="faster on a CPU that has bfloat16; transformers only")
    args, recipe = options.parse_known_args()
    *_, (_, data, training) = parse_stages([*recipe, "--output_dir", "."])
    if not data.grammar_labels:
        options.error("name the file to write, with --grammar_labels or in the recipe")
    pairs, _ = dataclasses.replace(data, grammar_labels=None).load(training.control_columns)
    parses, parser = parse(list(dict.fromkeys(column(pairs, "source"))), args.parser, args.bf16)
    write_labels(parses, parser, os.path.join(data.data_dir, data.grammar_labels))


if __name__ == "__main__":
    main()
