"""The options of the language model."""

from dataclasses import dataclass
from typing import Literal, get_args

from netwright.options.checks import MANY, check_choice, check_range, forbid
from netwright.options.recurrent import RecurrentOptions

TokensName = Literal["char", "subword"]


@dataclass(kw_only=True, eq=False, repr=False)
class LanguageOptions(RecurrentOptions):
    """A recurrent network that predicts the next token.

    Parameters
    ----------
    tokens
        What the text is cut into: characters, or subwords learned from it.
    n_subwords
        The most subwords to learn.
    truncate
        The tokens in each chunk: the state crosses from one to the next, and the gradient does not.
    """

    tokens: TokensName = "char"
    n_subwords: int | None = None
    truncate: int | None = None

    def _check(self) -> None:
        super()._check()
        check_choice(self, "tokens", get_args(TokensName))
        check_range(self, MANY, "n_subwords", "truncate")
        if self.tokens != "subword":
            forbid(self, "n_subwords", because="without tokens='subword'")
