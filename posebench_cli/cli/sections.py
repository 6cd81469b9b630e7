"""`--help` with its options grouped by purpose."""

from collections.abc import Callable
from typing import Any, TypeAlias

import click

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                records.setdefault(vars(parameter).get("section", "Help"), []).append(record)
        for title, rows in records.items():
            with formatter.section(title):
                formatter.write_dl(rows, col_max=24)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def section(title: str, *decorators: Decorator) -> Decorator:
    def entitle(command: Callable[..., Any]) -> Callable[..., Any]:
        for parameter in vars(command)["__click_params__"]:
            vars(parameter).setdefault("section", title)
        return command

    return together(entitle, *decorators)
