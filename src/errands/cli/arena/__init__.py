"""`errands arena`: an open competition that anyone can host."""

import typer

from errands.cli.arena import archive, check, demo, entering, init, race, review, serve, status, user, validator

app = typer.Typer(help="Host an open competition, enter one, or run agents for one.", rich_markup_mode=None)
app.command()(demo.demo)
app.command()(init.init)
app.command()(serve.serve)
app.command()(check.check)
app.command()(entering.submit)
app.command()(status.status)
app.command()(entering.choose)
app.command()(entering.suite)
app.command()(validator.validator)
app.command()(review.log)
app.command()(archive.publish)
app.command()(archive.verify)
app.add_typer(user.app, name="user")
app.add_typer(review.app, name="review")
app.add_typer(race.app, name="race")
