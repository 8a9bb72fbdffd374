"""What the proposal asks when the evidence does not settle the records, the id or the status."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from notifier.core.errors import NotifierError


@dataclass(frozen=True)
class Answer:
    """One candidate: what speaks for it, and the options of `ledger inspect` that choose it."""

    description: str
    options: str

    @classmethod
    def of(cls, description: str, settings: Mapping[str, Any]) -> "Answer":
        """Returns the answer that stands for these keys of [ledger]."""
        words = []
        for key, value in settings.items():
            if key == "fields":
                for name, template in value.items():
                    words += ["--field", f"{name}={template}"]
            elif isinstance(value, list):
                for one in value:
                    words += [f"--{key}", one]
            else:
                words += [f"--{key}", value]
        return cls(description, shlex.join(words))


@dataclass(frozen=True)
class Question:
    """A choice for a person to make. The answers come with the likeliest first."""

    text: str
    answers: Sequence[Answer]


# Returns the position of the chosen answer, or raises Unanswered.
Ask = Callable[[Question], int]


class Unanswered(NotifierError):
    """There is a question, and nobody to ask."""

    def __init__(self, question: Question) -> None:
        lines = [question.text]
        for number, answer in enumerate(question.answers, 1):
            lines += [f"  {number}. {answer.description}", f"     {answer.options}"]
        cause = "\n".join([*lines, "Nothing was written."])
        super().__init__(cause, "Run it again with the options of one of these.")
        self.question = question


def refuse(question: Question) -> int:
    """Raises Unanswered, in place of a person who is not there."""
    raise Unanswered(question)
