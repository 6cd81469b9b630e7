"""A command whose `--help` groups the options by purpose, and which takes each path once."""

from collections.abc import Callable
from typing import Any, TypeAlias

import click

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuse a path option that is given twice: click would silently drop the first path."""
        _, _, typed = self.make_parser(ctx).parse_args(list(args))
        for option in typed:
            takes_one_path = isinstance(option.type, click.Path) and not option.multiple
            if takes_one_path and typed.count(option) > 1 and not ctx.resilient_parsing:
                raise click.UsageError(f"{option.opts[0]} is given twice. Give it once", ctx)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                records.setdefault(vars(parameter).get("section", "Help"), []).append(record)
        for title, rows in records.items():
            with formatter.section(title):
                formatter.write_dl(rows, col_max=24)


def together(*decorators: Decorator) -> Decorator:
    """One decorator that acts like these, written one above the other."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def section(title: str, *decorators: Decorator) -> Decorator:
    """These options stand under this title in `--help`."""

    def entitle(command: Callable[..., Any]) -> Callable[..., Any]:
        for parameter in vars(command)["__click_params__"]:
            vars(parameter).setdefault("section", title)
        return command

    return together(entitle, *decorators)
