from netwright.estimators.recipes import common

T = dict(per=50, refit=0.3, lb=3)


def forecast_recipe(options, lengths, season):
    lookback = max(
        T["lb"] * options.horizon,
        3 * season if season <= 100 else season if season <= 200 else 0,
        16,
    )
    lookback = int(
        min(lookback, max(1024, options.horizon), max(options.horizon, lengths.max() // 2))
    )
    if options.preset == "plain":
        return (
            common.plain_recipe(options)
            | common.encoder_recipe(options, "lstm", 64)
            | {"lookback": lookback}
        )
    n = lengths.sum()
    hidden, batch, ep = (16, 32, 20) if n < 1000 else (32, 64, 20) if n < 30000 else (48, 256, 30)
    return {
        **common.encoder_recipe(options, "gru", hidden),
        **common.tuned_optimizer(options, adam_rate=0.003, decay=0.1, n_steps=ep * T["per"]),
        "init": "glorot",
        "n_members": 4,
        "batch_size": batch,
        "max_epochs": ep,
        "patience": ep // 2,
        "averaging": 0.15,
        "lookback": lookback,
    }


def windows_per_epoch(options, n_steps, batch):
    return None if options.preset == "plain" else T["per"] * batch


def refit_epochs(best):
    return int(best * T["refit"])
