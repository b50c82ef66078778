"""Tables and progress bars. Users' text is shown as it is, never read as markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table


def progress[Item](
    items: Iterable[Item], description: str, show: bool = True, total: int | None = None
) -> Iterable[Item]:
    """`items`, with a bar on standard error if that is a terminal."""
    console = Console(stderr=True)
    if not (show and console.is_terminal):
        return items
    return track(items, description, total, console=console, transient=True)


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table, whose lines are never wrapped or cut."""
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(width=100_000, markup=False, emoji=False, highlight=False, color_system=None)
    with console.capture() as capture:
        console.print(table)
    return capture.get().strip()
