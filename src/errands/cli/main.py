"""The `errands` command. A command's module imports the product only when it runs, so that help is instant."""

import errno
import gc
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer

from errands.cli.flags import with_flags
from errands.cli.terminal import complain, set_up
from errands.core.errors import ErrandsError, InputError
from errands.core.platform import require_supported_system
from errands.core.version import VERSION

INCOMPLETE, BAD_INPUT, INTERRUPTED = 1, 2, 130
_YOUNG_OBJECTS = 50_000  # Nearly all that a command builds is kept, so Python's 700 would only spend 6% on looking.

_COMMANDS = {  # The module of each, in the order of the help.
    **dict.fromkeys(("run", "resume", "report", "replay", "compare"), "running"),
    **dict.fromkeys(("compose", "play", "audit", "overlap", "trust"), "suites"),
    **dict.fromkeys(("view", "mcp", "serve"), "serving"),
    **dict.fromkeys(("export", "import"), "archives"),
}
_GROUPS = {  # The module of each has a table of COMMANDS.
    "catalog": "Bring in a store's catalog, or look at one.",
    "arena": "Host an open competition, enter one, or run agents for one.",
}


def build_app(words: Sequence[str] | None = None) -> typer.Typer:
    """The commands, or with a command line's `words` only as much of them as it needs."""
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback(invoke_without_command=True)(errands)
    called = words[0] if words else None
    for name, load in _loaders(called).items():
        is_wanted = words is None or name == called
        if name not in _GROUPS:
            command = load()
            app.command(name)(with_flags(command, words or ()) if is_wanted else _listed(command.__doc__))
        elif is_wanted:
            app.add_typer(_group(name, load().COMMANDS, words), name=name)
        else:
            app.command(name)(_listed(_GROUPS[name]))
    return app


def _loaders(called: str | None) -> dict[str, Callable[[], Any]]:
    """What imports each command. Only the one that is called is needed, if it is one of ours."""
    own = {name: partial(_own_command, name) for name in (*_COMMANDS, *_GROUPS)}
    if called in own:
        return {called: own[called]}
    from errands.core.kind import import_name
    from errands.core.registry import installed_kinds

    kinds = installed_kinds().values()
    return own | {name: partial(import_name, path) for kind in kinds for name, path in kind.commands.items()}


def _own_command(name: str) -> Any:
    module = import_module(f"errands.cli.{_COMMANDS.get(name, name)}")
    return module if name in _GROUPS else getattr(module, "import_" if name == "import" else name)


def _group(title: str, commands: Mapping[str, Any], words: Sequence[str] | None) -> typer.Typer:
    group = typer.Typer(help=_GROUPS[title], rich_markup_mode=None)
    for name, command in commands.items():
        if isinstance(command, typer.Typer):
            group.add_typer(command, name=name)
        else:
            is_wanted = words is None or name in words[1:2]
            group.command(name)(with_flags(command, words or ()) if is_wanted else _listed(command.__doc__))
    return group


def _listed(description: str | None) -> Callable[[], None]:
    """A command as a list of commands needs it: with its description, and without the cost of its flags."""

    def listed() -> None:
        raise typer.BadParameter("put the command first")

    listed.__doc__ = description
    return listed


def errands(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Test, run and rank AI agents that do errands for people.

    \b
    Start here, with no key or model:
      errands run
    """
    if version or context.invoked_subcommand is None:
        print(f"errands {VERSION}" if version else context.get_help())
        raise typer.Exit


def _explained(error: OSError) -> str:
    """The file, the cause and the fix. What Errands keeps is named where it is written, which leaves these two."""
    from errands.core.storage import NO_ROOM

    if error.errno in NO_ROOM:
        place = error.filename2 or error.filename or "standard output or the temporary folder (TMPDIR)"
        try:
            sys.stdout.flush()
        except OSError:
            place = "standard output"
            _discard_output()
        return f"cannot write to {place}: {error.strerror}; make room there, or choose another place"
    if not error.filename:
        return str(error)
    fix = "; check its permissions, or choose another place" if error.errno in (errno.EACCES, errno.EROFS) else ""
    return f"{error.filename}: {error.strerror}{fix}"


def _discard_output() -> None:
    """Python would otherwise try to write the rest again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> NoReturn:
    gc.set_threshold(_YOUNG_OBJECTS)
    set_up()
    try:
        require_supported_system()
        status = build_app(sys.argv[1:])(prog_name="errands", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:  # A wrong flag or argument.
        context = getattr(error, "ctx", None)
        message = error.format_message().replace("Value error, ", "").rstrip(".")
        complain(f"{message}; see `{context.command_path if context else 'errands'} --help`")
        status = BAD_INPUT
    except ErrandsError as error:
        complain(str(error))
        status = BAD_INPUT if isinstance(error, InputError) else INCOMPLETE
    except BrokenPipeError:  # Whoever was reading, `head` say, has seen enough.
        _discard_output()
        status = INCOMPLETE
    except OSError as error:
        complain(_explained(error))
        status = BAD_INPUT if isinstance(error, PermissionError | FileNotFoundError | IsADirectoryError) else INCOMPLETE
    except (KeyboardInterrupt, typer.Abort):
        status = INCOMPLETE
    gc.freeze()  # Or Python would take a large suite apart, object by object, just before it exits.
    sys.exit(INCOMPLETE if status == INTERRUPTED else status or 0)
