"""Flags, made from the settings that declare them."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from pcv.data.options import Dialect
from pcv.run import values
from pcv.run.settings import JobSettings, Option, flag


def parameters(name: str, option: Option) -> list[click.Parameter]:
    """Click only collects the text; the settings parse it, as they do a config file's."""
    if option.argument:
        return [click.Argument([name], required=False, nargs=-1 if option.argument == "many" else 1)]
    if option.parse is values.switch:
        return [click.Option([flag(name), name], is_flag=True, default=None, help=option.help)]
    plain = click.Option([*filter(None, [option.short]), flag(name), name], metavar=option.metavar, help=option.help)
    if not option.log2:
        return [plain]
    return [click.Option([flag(option.log2)], metavar="A,B,STEP", help=f"{flag(name)} as powers of two."), plain]


def dialect_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags that every reader takes, and passes them on as `dialect`."""
    names = [each.name for each in fields(Dialect)]

    @wraps(command)
    def with_dialect(**given: Any) -> Any:
        dialect = Dialect(**{name: given.pop(name) for name in names})
        return command(dialect=dialect, **given)

    decorated: Callable[..., Any] = with_dialect
    for name in reversed(names):
        option = JobSettings.options()[name]
        decorated = click.option(flag(name), metavar=option.metavar, help=option.help)(decorated)
    return decorated
