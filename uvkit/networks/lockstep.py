"""Searches that each go their own way, and share their calls to a network."""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")
Result = TypeVar("Result")


def in_step(
    searches: Iterable[Generator[Question, Answer, Result]], answer: Callable[[Sequence[Question]], Iterable[Answer]]
) -> list[Result]:
    """What each search returns. In each round, the questions that they yield are answered together."""
    running, results = list(searches), {}
    answers: dict[int, Any] = dict.fromkeys(range(len(running)))
    while answers:
        questions = {}
        for i, reply in answers.items():
            try:
                questions[i] = running[i].send(reply)
            except StopIteration as end:
                results[i] = end.value
        answers = dict(zip(questions, answer(list(questions.values())), strict=True)) if questions else {}
    return [results[i] for i in range(len(running))]
