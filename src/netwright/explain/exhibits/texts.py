"""What a report shows of a model that writes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from netwright.estimators import Seq2Seq
from netwright.explain.evidence import Evidence
from netwright.explain.exhibits.exhibit import Exhibit, excerpt

N_EXAMPLES, N_ALIGNED, MOST_TOKENS = 8, 2, 40
LENGTH, TEMPERATURE = 400, 0.8


def of_language(seen: Evidence) -> Iterator[Exhibit]:
    """A sample."""
    text = seen.model.generate("", LENGTH, temperature=TEMPERATURE, random_state=0)
    yield Exhibit(
        "What it writes", f"From no prompt, at a temperature of {TEMPERATURE}.", text=text
    )


def of_decoder(seen: Evidence) -> Iterator[Exhibit]:
    """A few outputs, and where it looked for some of them."""
    model, X, y = seen.trial.model, seen.trial.X, seen.trial.y
    rows = np.random.default_rng(0).permutation(len(y))[:N_EXAMPLES]
    if isinstance(model, Seq2Seq):
        table = pd.DataFrame(
            {"source": X[rows], "wrote": model.predict(X[rows]), "wanted": y[rows]}
        )
        caption = "Examples drawn at random."
        yield Exhibit("What it writes", caption, table=table.map(excerpt).set_index("source"))
    if model.attention is None:
        return
    for place, row in enumerate(rows[:N_ALIGNED]):
        alignment = model.align(X[row])
        if max(len(alignment.tokens), len(getattr(alignment, "source_tokens", ()))) <= MOST_TOKENS:
            caption = f"It wrote “{excerpt(alignment.text)}”"
            caption += ", rightly." if alignment.text == y[row] else f", for “{excerpt(y[row])}”."
            yield Exhibit("" if place else "Where it looks", caption, alignment.figure())
