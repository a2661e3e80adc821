"""The presets for sequences and texts with one target each."""



from netwright.data.words import WordEncoding
from netwright.estimators.recipes import common

LEAST_ROWS_TO_VALIDATE = 300
WORD_SIZE, WORD_SPREAD = 32, 0.05
T = dict(filters=48, k=(7, 5), enc=32, steps=400, tk=0, tsteps=600)


def front_end(settings, encoding):
    if settings.preset == "plain" or settings.truncate:
        return []
    if isinstance(encoding, WordEncoding):
        return [(T["filters"], T["tk"], 1)] if T["tk"] else []
    n = encoding.usual_length
    out = []
    for k in T["k"]:
        s = 1 if n <= T["enc"] else 2 if n <= 8 * T["enc"] else 4
        n /= s
        out.append((T["filters"], max(k, 2 * s), s))
    while n > T["enc"] * 1.5:
        s = 2 if n <= 4 * T["enc"] else 4
        n /= s
        out.append((T["filters"], 2 * s, s))
    return out


def sequence_recipe(options, encoding, lengths):
    if options.preset == "plain":
        return (
            common.plain_recipe(options)
            | common.encoder_recipe(options, "lstm", 64)
            | {"pooling": "last" if options.encoder == "recurrent" else "mean"}
        )
    n = len(lengths)
    text = isinstance(encoding, WordEncoding)
    batch_size = 16 if n < 200 else 32
    per = common.steps_per_epoch(options, n, batch_size)
    n_epochs = options.max_epochs or (
        max(3, min(30, -(-T["tsteps"] // per))) if text else max(20, -(-T["steps"] // per))
    )
    return {
        **common.encoder_recipe(options, "gru", 32),
        **common.tuned_optimizer(options, adam_rate=0.005, decay=0.1, n_steps=n_epochs * per),
        "init": "glorot",
        "n_members": 4,
        "batch_size": batch_size,
        "max_epochs": n_epochs,
        "patience": max(3, n_epochs // 2),
        "clip_norm": 1.0,
        "averaging": 0.15,
        "pooling": "all",
        "bidirectional": True if options.encoder == "recurrent" and not options.truncate else None,
    }
