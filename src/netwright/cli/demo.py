"""`netwright demo`: the three commands, on files in a temporary folder."""

import shlex
from contextlib import chdir
from tempfile import TemporaryDirectory

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from netwright.cli import app
from netwright.cli.terminal import heading, say

COMMANDS = (
    "fit table tumours.csv --target diagnosis -o tumours.nw --random-state 0",
    "predict tumours.nw new.csv --keep id",
    "evaluate tumours.nw later.csv",
)


def run_demo() -> None:
    """Write the files, then show and run each command."""
    data = load_breast_cancer(as_frame=True)
    table = data.data.assign(diagnosis=data.target_names[data.target]).rename_axis("id")
    now, later = train_test_split(table, test_size=100, random_state=0, stratify=data.target)

    say("The Wisconsin breast cancer data (Wolberg, Street and Mangasarian), from scikit-learn.")
    with TemporaryDirectory() as folder, chdir(folder):
        now.to_csv("tumours.csv")
        later.to_csv("later.csv")
        later.drop(columns="diagnosis").head().to_csv("new.csv")
        for command in COMMANDS:
            heading(f"$ netwright {command}")
            app(shlex.split(command))
    heading("Now try a table of your own: netwright fit table FILE --target COLUMN")
