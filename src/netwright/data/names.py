"""Finding columns by the names that a person typed."""

from collections import defaultdict
from collections.abc import Collection
from difflib import get_close_matches
from unicodedata import normalize

IMAGE_NAME = r"(?is).+\.(?:jpe?g|jfif|png|webp|gif|bmp|tiff?|p[bgpn]m|avif|hei[cf])"
_MOST_LISTED = 12


def match_names(wanted: Collection[str], names: Collection[str]) -> dict[str, str]:
    """For each wanted name that is there: itself, or else its only unclaimed look-alike.

    A look-alike differs in letter case, padding, or how its accents are stored.
    """
    names = list(names)
    exact = set(wanted).intersection(names)
    alike = defaultdict(list)
    for name in names:
        if name not in exact:
            alike[folded(name)].append(name)
    options = {name: [name] if name in exact else alike[folded(name)] for name in wanted}
    return {name: found[0] for name, found in options.items() if len(found) == 1}


def folded(text: str) -> str:
    """What a text has in common with its look-alikes."""
    return normalize("NFC", text.strip().casefold())


def find_name(name: str, names: Collection[str]) -> str:
    """The match for one name, or a ValueError."""
    found = match_names([name], names)
    if not found:
        raise missing_column(name, names)
    return found[name]


def missing_column(name: str, names: Collection[str]) -> ValueError:
    """An error that suggests the nearest name, or lists them."""
    if close := get_close_matches(name, list(names), n=1, cutoff=0.8):
        return ValueError(f"There is no column {name!r}; the nearest is {close[0]!r}.")
    listed = ", ".join(map(repr, list(names)[:_MOST_LISTED]))
    more = ", ..." if len(names) > _MOST_LISTED else "."
    return ValueError(f"There is no column {name!r}; the table has {listed}{more}")
