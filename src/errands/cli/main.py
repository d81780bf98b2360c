"""The `errands` command. A command's module imports the product only when it runs, so that help is instant."""

import errno
import gc
import os
import sys
from typing import Annotated, NoReturn

import typer

from errands.cli import (
    arena,
    audit,
    catalog,
    compare,
    compose,
    export,
    import_,
    mcp,
    overlap,
    play,
    replay,
    report,
    resume,
    run,
    serve,
    view,
)
from errands.cli.terminal import complain, set_up
from errands.core.errors import ErrandsError, InputError
from errands.core.platform import require_supported_system
from errands.core.version import VERSION
from errands.kinds.desk.cli import do, judge, read

INCOMPLETE, BAD_INPUT, INTERRUPTED = 1, 2, 130
_YOUNG_OBJECTS = 50_000  # Nearly all that a command builds is kept, so Python's 700 would only spend 6% on looking.

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (run.run, resume.resume, report.report, replay.replay, compose.compose, play.play, mcp.mcp, serve.serve):
    app.command()(command)
app.command()(do.do)
app.command()(read.read)
app.command()(judge.judge)
app.command()(compare.compare)
app.command()(view.view)
app.command()(export.export)
app.command("import")(import_.import_)
app.command()(audit.audit)
app.command()(overlap.overlap)
app.add_typer(catalog.app, name="catalog")
app.add_typer(arena.app, name="arena")


@app.callback(invoke_without_command=True)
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
        status = app(prog_name="errands", standalone_mode=False)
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
