"""What every job's settings share: how they are declared, parsed, read from a config file and stored.

A setting is declared once, as a field; its flag, its config key and its Python keyword all come from that.
"""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pcv.data.options import Dialect
from pcv.errors import InputError
from pcv.run import values

# What a setting means for "is this the same job?":
#   job    it must be equal              grid   it may grow
#   input  its contents must be equal    local  it changes no result, and is not stored
Role = Literal["job", "grid", "input", "local"]


@dataclass(frozen=True)
class Option:
    help: str
    parse: values.Parser = str
    metavar: str | None = None
    role: Role = "job"
    log2: str | None = None  # a second flag, which gives the values as powers of two
    short: str | None = None  # such as -o
    instead_of: str | None = None  # a setting that this one excludes
    argument: Literal["one", "many"] | None = None  # given on the command line without a flag


def setting(default: Any, help: str, parse: values.Parser = str, metavar: str | None = None, **more: Any) -> Any:
    return field(default=default, metadata={"option": Option(help, parse, metavar, **more)})


def one_of(default: str | None, help: str, *choices: str) -> Any:
    return setting(default, help, values.choice(*choices), "|".join(choices))


def flag(name: str) -> str:
    """A field's flag. A trailing underscore lets a field stand for a Python keyword, such as --from."""
    return "--" + key(name)


def key(name: str) -> str:
    return name.rstrip("_").replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class JobSettings:
    command: ClassVar[str]
    unused: ClassVar[tuple[str, ...]] = ()  # inherited settings that this command doesn't offer

    out: Path | None = setting(
        None, "The run folder. [default: named after the data and the settings]", values.path, "DIR", role="local"
    )
    overwrite: bool = setting(False, "Replace whatever job the run folder holds.", values.switch, role="local")
    no_report: bool = setting(False, "Draw no report.html; `pcv report` can later.", values.switch, role="local")
    seed: int = setting(0, "Seeds the folds and every other random choice. [default: 0]", values.whole(0), "N")
    threads: int | None = setting(
        None, "Worker threads. [default: every core; 1 per MPI rank]", values.whole(1, 1024), "N", role="local"
    )
    mem_per_rank: int | None = setting(
        None, "Memory for each rank, such as 2G. [default: a safe share]", values.size, "SIZE", role="local"
    )
    encoding: str | None = setting(None, "The text encoding, such as gbk or cp1252.", metavar="NAME", role="input")
    delimiter: str | None = setting(None, "The character between a table's columns.", metavar="CHAR", role="input")
    decimal: str | None = setting(None, "The decimal mark: a point or a comma.", metavar="CHAR", role="input")
    date_format: str | None = setting(None, "How dates are written, such as %d/%m/%Y.", metavar="FORMAT", role="input")

    @property
    def dialect(self) -> Dialect:
        return Dialect(self.encoding, self.delimiter, self.decimal, self.date_format)

    @classmethod
    def options(cls) -> dict[str, Option]:
        return {each.name: each.metadata["option"] for each in fields(cls) if each.name not in cls.unused}

    @classmethod
    def build(cls, given: Mapping[str, Any], config: Path | None = None) -> Self:
        """Settings from flags or keywords, over those of a config file. None stands for not given."""
        parsed = cls._parse(given)
        stored = cls._read(config) if config else {}
        for name, option in cls.options().items():
            if option.instead_of and (name in parsed or option.instead_of in parsed):
                stored.pop(name, None)
                stored.pop(option.instead_of, None)
        return cls(**stored | parsed)

    @classmethod
    def _read(cls, config: Path) -> dict[str, Any]:
        try:
            given = tomllib.loads(config.read_text(encoding="utf-8-sig"))
            if (command := given.pop("command", cls.command)) != cls.command:
                raise InputError(f"it is a job for `pcv {command}`, not `pcv {cls.command}`")
            return {name: _beside(config, value) for name, value in cls._parse(given).items()}
        except OSError as error:
            raise InputError(f"{config}: {error.strerror}") from None
        except ValueError as error:
            raise InputError(f"{config}: {error}") from None

    @classmethod
    def _parse(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        options = cls.options()
        known = {key(name): name for name in options} | {o.log2: name for name, o in options.items() if o.log2}
        parsed: dict[str, Any] = {}
        spelled: dict[str, str] = {}
        for word, value in given.items():
            if key(word) not in known:
                raise InputError(f"there is no setting {word!r}. {values.suggestion(key(word), known)}")
            if value is None:
                continue
            name = known[key(word)]
            option = options[name]
            shown = name.upper() if option.argument else flag(word)
            if (rival := spelled.setdefault(option.instead_of or name, shown)) != shown:
                raise InputError(f"give {rival} or {shown}, not both")
            try:
                parsed[name] = option.parse(values.powers_of_two(value) if word == option.log2 else value)
            except (TypeError, ValueError) as error:
                raise InputError(f"{shown}: {error}") from None
        return parsed

    def paths(self) -> list[Path]:
        """Of its inputs."""
        return _paths(tuple(getattr(self, name) for name, option in self.options().items() if option.role == "input"))

    def stored(self, *roles: Role, spell: Callable[[Path], Path] = Path.absolute) -> dict[str, Any]:
        """The settings of these roles that have a value, by config key, as plain data."""
        chosen = {name: getattr(self, name) for name, option in self.options().items() if option.role in roles}
        return {key(name): _plain(value, spell) for name, value in chosen.items() if value is not None and value != ()}


def _paths(value: Any) -> list[Path]:
    if isinstance(value, tuple):
        return [path for item in value for path in _paths(item)]
    return [value] if isinstance(value, Path) else []


def _beside(config: Path, value: Any) -> Any:
    """A config file's paths start from its own folder."""
    if isinstance(value, tuple):
        return tuple(_beside(config, item) for item in value)
    return config.parent / value if isinstance(value, Path) else value


def _plain(value: Any, spell: Callable[[Path], Path]) -> Any:
    if isinstance(value, tuple):
        return [_plain(item, spell) for item in value]
    return str(spell(value)) if isinstance(value, Path) else value
