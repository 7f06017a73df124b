"""`scg cache`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from scg.cli import options as o
from scg.cli.terminal import count, emit_json, say
from scg.errors import InputError

if TYPE_CHECKING:
    from scg.pipeline.cache import Contents


class ActionName(StrEnum):
    show = "show"
    clear = "clear"


Action = Annotated[ActionName, Argument(help="'clear' removes all but the model replies.")]
Clear = Annotated[bool, Option("--clear", help="The same as 'scg cache clear'.")]
Everything = Annotated[
    bool, Option("--all", help="Clear the model replies too. They will be paid for again.")
]


def cache(
    action: Action = ActionName.show,
    clear: Clear = False,
    everything: Everything = False,
    json: o.Json = False,
) -> None:
    """Show where the cache is and what it holds, or clear it."""
    from scg.pipeline import cache as workflow

    clear = clear or action is ActionName.clear
    if everything and not clear:
        raise InputError("--all says what to clear. Run `scg cache clear --all`, or drop it.")
    found = workflow.clear(replies=everything) if clear else workflow.survey()
    if json:
        emit_json(found)
    elif clear:
        _say_cleared(found)
    else:
        _say_held(found)


def _say_held(found: "Contents") -> None:
    replies = f"  {count(found.reply_records, 'record')}" if found.reply_records else ""
    say(f"Cache: {found.folder}")
    say(f"  Results       {_size(found.bytes.results):>9}")
    say(f"  Model replies {_size(found.bytes.replies):>9}{replies}")
    say(f"  Builds        {_size(found.bytes.builds):>9}")
    say(f"  Snapshots     {_size(found.bytes.snapshots):>9}")
    say(f"  Downloads     {_size(found.bytes.downloads):>9}")
    say(f"  Total         {_size(found.total):>9}")


def _say_cleared(left: "Contents") -> None:
    say(f"Cleared {_size(left.freed or 0)} from {left.folder}")
    if left.bytes.replies:
        say(
            f"Kept {_size(left.bytes.replies)} of model replies, since they cost money. "
            "`scg cache clear --all` removes them too."
        )
    if left.bytes.results:
        say(f"{_size(left.bytes.results)} of results are left: a run is on, or the disk is full.")
    if busy := left.bytes.builds + left.bytes.snapshots + left.bytes.downloads:
        say(f"Kept {_size(busy)} of builds, snapshots and downloads that a running scg is using.")


def _size(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} B"
