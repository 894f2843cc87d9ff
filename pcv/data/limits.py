"""How large a job may be. Each limit is checked before the memory for it is taken."""

from pcv.errors import InputError
from pcv.resources import free_memory, spell_bytes

MAX_ROWS = 50_000_000
MAX_FEATURES = 10_000_000
MAX_CLASSES = 1_000
MAX_CATEGORIES = 1_000  # of one text column
MAX_CELLS = 100_000  # of one search

_ALWAYS_FITS = 64 << 20


def check_count(source: object, count: int, limit: int, what: str, fix: str) -> None:
    if count > limit:
        raise InputError(f"{source}: {count:,} {what} are more than the limit of {limit:,}. {fix}")


def check_shape(source: object, rows: int, features: int) -> None:
    check_count(source, rows, MAX_ROWS, "rows", "Use a sample of the rows.")
    check_count(source, features, MAX_FEATURES, "features", "Use fewer features.")


def check_memory(source: object, size: int) -> None:
    """Refuse a file whose reading takes `size` more bytes than are free."""
    if size > _ALWAYS_FITS and size > (free := free_memory()):
        raise InputError(
            f"{source}: reading it takes at least {spell_bytes(size)} of memory, and {spell_bytes(free)} are free."
            " Use fewer rows or columns, or a machine with more memory."
        )
