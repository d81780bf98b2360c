"""`errands audit`."""

from typing import Annotated

from typer import Exit, Option

from errands.cli import options


def audit(
    suite: options.SuiteFolder,
    agent: Annotated[
        str | None, Option("--agent", metavar="AGENT", help="An attack of your own, held to the blind limit.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Attack a suite with shortcuts, to show that only skill pays.

    Exits with status 1 if a shortcut passes more tasks than its limit allows, or your own crashes on over 20% of them.

    \b
    Examples:
      errands audit suite
      errands audit suite --agent my_attack.py
    """
    from errands.api import auditing
    from errands.cli.audit_text import show_audit
    from errands.cli.terminal import print_json

    result = auditing.audit_suite(suite, agent)
    (print_json if json else show_audit)(result)
    raise Exit(0 if result["ok"] else 1)
