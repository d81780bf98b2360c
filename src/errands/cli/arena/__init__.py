"""`errands arena`: an open competition that anyone can host."""

import typer

from errands.cli.arena import check

app = typer.Typer(help="Host an open competition, enter one, or run agents for one.", rich_markup_mode=None)
app.command()(check.check)
