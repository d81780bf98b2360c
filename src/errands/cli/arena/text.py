"""Users, versions and the log, for the terminal."""

from collections.abc import Sequence
from datetime import datetime

from errands.arena.client import TOKEN_VARIABLE
from errands.arena.shapes import Appearance, Credentials, Event, Feedback, Status, User, Version
from errands.cli.terminal import Styled, count, line, print_json, table
from errands.core.registry import find_kind
from errands.runs.statistics import Interval

_STATUSES: dict[Status, tuple[str, str]] = {
    "review": ("awaits an operator's review", "yellow"),
    "rejected": ("is rejected", "red"),
    "qualifying": ("is admitted, and awaits its run on the public suite", ""),
    "qualified": ("has qualified", "green"),
    "failed": ("has failed to qualify", "red"),
}


def score_text(score: Interval | None) -> str:
    return f"{score['mean']:.3f} ({score['low']:.2f} to {score['high']:.2f})" if score else ""


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def heading(*titles: str) -> list[Styled]:
    return [(title, "dim") for title in titles]


def show_credentials(credentials: Credentials, *, as_json: bool) -> None:
    if as_json:
        return print_json(credentials)
    line(f"The token of {credentials.name} ({credentials.role}). It is not stored, so keep it now:")
    return print(f"  export {TOKEN_VARIABLE}={credentials.token}")  # Never wrapped, so that it can be copied.


def show_users(users: Sequence[User], *, as_json: bool) -> None:
    if as_json:
        return print_json({"users": users})
    return table([[user.name, user.role, ("" if user.active else "revoked", "red")] for user in users], indent=0)


def show_version(version: Version, *, as_json: bool) -> None:
    if as_json:
        return print_json(version)
    line(
        f"Version {version.id} of {version.name} ",
        _STATUSES[version.status],
        f": {version.note}" if version.note else ".",
    )
    line((f"SHA-256 {version.digest}, submitted {when(version.submitted)}", "dim"))
    for finding in version.findings:
        line((f"line {finding.line}: ", "dim"), (f"{finding.rule}: ", "bold"), finding.message, indent=2)
    if public := version.public:
        line()
        line(("Public suite", "bold"), f": score {score_text(public.score)}, {public.pass_rate['mean']:.0%} passed")
        _show_failures(public)
        line("The whole run: ", (f"errands arena status {version.id} --out DIR", "cyan"), indent=2)
    for race in version.races:
        line()
        line((f"Race {race.race}", "bold"), f": {count(race.runs, 'run')}", ", counted together" * (race.runs > 1))
        if race.dropped:
            line((f"It was dropped: {race.dropped}", "red"), indent=2)
        _show_failures(race)
        if race.run_ids:
            line(f"Add --out DIR --run ID for one of: {', '.join(race.run_ids)}", indent=2)
    return None


def show_versions(versions: Sequence[Version], *, as_json: bool) -> None:
    if as_json:
        return print_json({"versions": versions})
    if not versions:
        return line("No version has been submitted.")
    rows: list[list[Styled]] = [
        [
            str(each.id),
            each.name,
            when(each.submitted),
            (each.status, _STATUSES[each.status][1]),
            score_text(each.public.score if each.public else None),
            "chosen (pinned)" if each.pinned else "chosen (newest)" if each.chosen else "",
        ]
        for each in versions
    ]
    return table([heading("Version", "Name", "Submitted", "Status", "Public score", ""), *rows], right=(0,))


def show_queue(versions: Sequence[Version], *, as_json: bool) -> None:
    if as_json:
        return print_json({"versions": versions})
    for version in versions:
        show_version(version, as_json=False)
        line()
    if not versions:
        return line("No version awaits a review.")
    return line("Next: ", (f"errands arena review show {versions[0].id}", "cyan"))


def show_source(version: Version, source: bytes, *, as_json: bool) -> None:
    if as_json:
        return print_json({"version": version, "source": source.decode(errors="replace")})
    for number, text in enumerate(source.splitlines(), 1):  # As bytes, which break only where Python's lines do.
        line((f"{number:5} ", "dim"), text.decode(errors="replace").expandtabs())
        for finding in version.findings:
            if finding.line == number:
                line((f"^ {finding.rule}: {finding.message}", "yellow"), indent=4)
    return None


def show_log(events: Sequence[Event], *, as_json: bool) -> None:
    if as_json:
        return print_json({"events": events})
    for event in events:
        reason = f": {event.reason}" if event.reason else ""
        line((when(event.when), "dim"), f"  {event.who}: ", (event.action, "bold"), f" {event.subject}{reason}")
    return None


def _show_failures(played: Feedback | Appearance) -> None:
    known = find_kind(None).wording.failures
    commonest = sorted(played.failures.items(), key=lambda each: -each[1])
    rows: list[list[Styled]] = [
        [f"{n:,}", known[kind].meaning if kind in known else "", (kind, "dim")] for kind, n in commonest
    ]
    table(rows, right=(0,))
    if errors := played.agent_errors:
        cause = "the agent crashed, or ran out of time or budget"
        line((f"{errors:,} of did_not_finish ended in agent_error: {cause}.", "yellow"), indent=2)
