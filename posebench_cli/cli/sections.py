"""A command whose `--help` groups the options by purpose, and which takes each path once."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import click

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


_IS_BRIEF = "posebench.brief_help"


class Command(click.Command):
    """`-h` shows the options that `common` names, and `--help` shows all."""

    def __init__(self, *args: Any, common: Sequence[str] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.common = common

    def get_help_option_names(self, ctx: click.Context) -> list[str]:
        return ["--help"] if self.common else super().get_help_option_names(ctx)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), *([_BRIEF_HELP] if self.common else [])]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuse a path option that is given twice: click would silently drop the first path."""
        _, _, typed = self.make_parser(ctx).parse_args(list(args))
        for option in typed:
            takes_one_path = isinstance(option.type, click.Path) and not option.multiple
            if takes_one_path and typed.count(option) > 1 and not ctx.resilient_parsing:
                raise click.UsageError(f"{option.opts[0]} is given twice. Give it once", ctx)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if ctx.meta.get(_IS_BRIEF):
            self._format_common_options(ctx, formatter)
            return
        records: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                records.setdefault(vars(parameter).get("section", "Help"), []).append(record)
        for title, rows in records.items():
            with formatter.section(title):
                formatter.write_dl(rows, col_max=24)

    def _format_common_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        by_name = {parameter.opts[0]: parameter for parameter in self.params}
        records = (by_name[name].get_help_record(ctx) for name in self.common)
        with formatter.section("Common options"):
            formatter.write_dl([record for record in records if record], col_max=24)
        formatter.write_paragraph()
        formatter.write_text("--help shows all the options.")


def _show_brief_help(ctx: click.Context, option: click.Parameter, is_asked_for: bool) -> None:
    if is_asked_for and not ctx.resilient_parsing:
        ctx.meta[_IS_BRIEF] = True
        click.echo(ctx.get_help(), color=ctx.color)
        ctx.exit()


_BRIEF_HELP = click.Option(
    ["-h", "brief_help"],
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_brief_help,
    help="Show only the common options and exit.",
)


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
