"""netwright's encoder-decoder in PyTorch, on its built-in recurrent layers."""

from typing import Any

import torch
from torch import nn

END = 0


class Translator(nn.Module):
    """The same layers, of the same sizes. Sources in a batch have one length, so none is masked."""

    def __init__(self, n_symbols: list[int], settings: dict[str, Any]) -> None:
        super().__init__()
        size, self.is_bidirectional = settings["hidden_size"], settings.get("bidirectional", False)
        width, kind = size * (1 + self.is_bidirectional), settings["cell"].upper()
        sizes = [min(width, 48 if n < 256 else 128) for n in n_symbols]
        self.source, self.target = map(nn.Embedding, n_symbols, sizes)
        self.dropout = nn.Dropout(settings.get("dropout", 0))
        n_layers = settings["n_layers"]
        self.encoder = getattr(nn, kind)(
            sizes[0],
            size,
            n_layers,
            dropout=self.dropout.p * (n_layers > 1),
            bidirectional=self.is_bidirectional,
        )
        self.bridge = nn.Linear(width, width)
        self.query, self.key = (nn.Linear(width, min(width, 64), bias=False) for _ in range(2))
        self.v = nn.Linear(min(width, 64), 1, bias=False)
        self.cell = getattr(nn, f"{kind}Cell")(width + sizes[1], width)
        self.readout = nn.Linear(2 * width, min(width, 128))
        self.head = nn.Linear(min(width, 128), n_symbols[1])
        for embedding in (self.source, self.target):
            nn.init.normal_(embedding.weight, std=0.3)

    @torch.no_grad()
    def start_as_tuned(self, counts: Any) -> None:
        """netwright's starting weights, for GRUs and for target tokens with these counts."""
        for name, array in self.named_parameters():
            if "weight_hh" in name or "weight_ih" in name:
                scheme = nn.init.orthogonal_ if "_hh" in name else nn.init.xavier_normal_
                for gate in array.chunk(3):
                    scheme(gate)
            elif "bias" in name:
                array.zero_()
                if "bias_ih" in name:
                    array.chunk(3)[1].fill_(1)  # PyTorch's z is the share of the state that stays
            elif not name.startswith(("source", "target")):
                nn.init.xavier_normal_(array)
        self.head.bias.copy_(((counts + 1) / (counts + 1).sum()).log())

    def forward(self, sources: Any, targets: Any) -> Any:
        """The logits of each target token. Both are shaped (time, batch)."""
        memory, state = self._begin(sources)
        known = []
        for step, x in enumerate(self.dropout(self.target(targets)).unbind(), 1):
            s, context = self._look(memory, state)
            known.append(torch.cat([s, context], 1))
            if step < len(targets):
                state = self.cell(torch.cat([context, x], 1), state)
        return self._logits(torch.stack(known))

    @torch.no_grad()
    def greedy(self, sources: Any, limit: int) -> list[list[int]]:
        """The likeliest token at each step, up to the end."""
        (memory, state), written = self._begin(sources), []
        for _ in range(limit):
            s, context = self._look(memory, state)
            written.append(self._logits(torch.cat([s, context], 1)).argmax(1))
            state = self.cell(torch.cat([context, self.target(written[-1])], 1), state)
        return [row[: [*row, END].index(END)] for row in torch.stack(written, 1).tolist()]

    def _begin(self, sources: Any) -> tuple[Any, Any]:
        h = self.dropout(self.encoder(self.source(sources))[0])
        size = self.encoder.hidden_size
        s = torch.tanh(self.bridge(torch.cat([h[-1, :, :size], h[0, :, size:]], 1)))
        values = h.transpose(0, 1).contiguous()
        is_lstm = isinstance(self.cell, nn.LSTMCell)
        return (self.key(values), values), (s, torch.zeros_like(s)) if is_lstm else s

    def _look(self, memory: Any, state: Any) -> tuple[Any, Any]:
        (keys, values), s = memory, state[0] if isinstance(state, tuple) else state
        weights = self.v(torch.tanh(keys + self.query(s)[:, None]))[..., 0].softmax(1)
        return s, torch.bmm(weights[:, None], values)[:, 0]

    def _logits(self, known: Any) -> Any:
        return self.head(self.dropout(torch.tanh(self.readout(known))))
