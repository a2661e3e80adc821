"""How near written texts come to the right ones."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest

import pandas as pd
from sacrebleu import BLEU, CHRF

from netwright.data.words import SPACELESS


def text_scores(
    outputs: Mapping[str, Sequence[str]], references: Sequence[Sequence[str]]
) -> pd.DataFrame:
    """A row for each measure, and a column for each of `outputs`. An example may have several
    `references`, and matches exactly if it matches one."""
    sets = list(zip_longest(*references))
    sample = "".join(sets[0][:1000])
    words = "char" if 2 * len(re.findall(f"[{SPACELESS}]", sample)) > len(sample) else "13a"
    # The texts are scored as they are written, so sacreBLEU need not warn of split punctuation.
    # If every text is under four words long, the orders that cannot occur are left out.
    bleu = BLEU(force=True, tokenize=words, effective_order=True, references=sets)
    chrf = CHRF(references=sets)

    def scores(texts: Sequence[str]) -> dict[str, float]:
        n_exact = sum(text in right for text, right in zip(texts, references, strict=True))
        return {
            "exact_match": n_exact / len(texts),
            "chrf": chrf.corpus_score(texts, None).score,
            "bleu": bleu.corpus_score(texts, None).score,
        }

    return pd.DataFrame({name: scores(texts) for name, texts in outputs.items()}).rename_axis(
        "measure"
    )
