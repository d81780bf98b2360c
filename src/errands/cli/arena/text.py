"""Users, versions, races and the log, as the terminal shows them."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from errands.arena.admission.findings import AdmissionFinding
from errands.arena.client import TOKEN_VARIABLE, Overview
from errands.arena.shapes import (
    Appearance,
    Credentials,
    Event,
    Feedback,
    Race,
    RaceEntry,
    Status,
    User,
    Version,
    Workload,
)
from errands.arena.standings import LeaderboardRow, Standings
from errands.cli.terminal import Styled, count, line, print_json, table
from errands.core.codec import encode
from errands.core.registry import kind_for_reading
from errands.runs.levels import horizon_text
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


def rule_label(finding: AdmissionFinding) -> Styled:
    return (f"{finding.rule} (rejects): ", "red") if finding.rejects else (f"{finding.rule} (for review): ", "yellow")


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
        line((f"line {finding.line}: ", "dim"), rule_label(finding), finding.message, indent=2)
    if version.qualifying:
        line(version.qualifying.message)
    if public := version.public:
        line()
        line(("Public suite", "bold"), f": score {score_text(public.score)}, {public.pass_rate['mean']:.0%} passed")
        _show_failures(public, version.kind)
        line("The whole run: ", (f"errands arena status {version.id} --out DIR", "cyan"), indent=2)
    for race in version.races:
        line()
        line((f"Race {race.race}", "bold"), f": {count(race.runs, 'run')}", ", counted together" * (race.runs > 1))
        if race.dropped:
            line((f"It was dropped: {race.dropped}", "red"), indent=2)
        _show_failures(race, version.kind)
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


def show_workload(load: Workload, *, as_json: bool) -> None:
    if as_json:
        return print_json(load)
    validators: list[list[Styled]] = [
        [
            each.name,
            (when(each.last_contact) if each.last_contact else "never", "yellow" if each.silent else ""),
            f"playing version {each.holding.version}" if each.holding else "" if each.active else "revoked",
            ", ".join(f"{number} {state}" for state, number in sorted(each.runs.items())),
        ]
        for each in load.validators
    ]
    table([heading("Validator", "Last contact", "Now", "Runs"), *validators], indent=0)
    line()
    queue: list[list[Styled]] = [
        [
            f"{due.version} of {due.name}",
            f"race {due.race}" if due.race else "qualifying",
            str(due.lacking),
            ", ".join(run.validator for run in due.held),
            ", ".join(due.eligible),
        ]
        for due in load.queue
    ]
    titles = heading("Version", "For", "Runs due", "Playing", "Could play")
    return table([titles, *queue], indent=0) if queue else line("No run is due.")


def show_log(events: Sequence[Event], *, as_json: bool) -> None:
    if as_json:
        return print_json({"events": events})
    for event in events:
        reason = f": {event.reason}" if event.reason else ""
        line((when(event.when), "dim"), f"  {event.who}: ", (event.action, "bold"), f" {event.subject}{reason}")
    return None


def _show_failures(played: Feedback | Appearance, raced_on: str) -> None:
    known = kind_for_reading(raced_on).wording.failures
    commonest = sorted(played.failures.items(), key=lambda each: -each[1])
    rows: list[list[Styled]] = [
        [f"{n:,}", known[kind].meaning if kind in known else "", (kind, "dim")] for kind, n in commonest
    ]
    table(rows, right=(0,))
    if errors := played.agent_errors:
        cause = "the agent crashed, or ran out of time or budget"
        line((f"{errors:,} of did_not_finish ended in agent_error: {cause}.", "yellow"), indent=2)


def show_overview(overview: Overview, *, as_json: bool) -> None:
    if as_json:
        return print_json(overview)
    about, me = overview.arena, overview.user
    line((about.name, "bold"), f". You are {me.name} ({me.role})." if me else "")
    conditions = about.rules.conditions
    line(f"Agents get {conditions.timeout:g} s an episode, and may call {', '.join(conditions.models) or 'no model'}.")
    if conditions.model_options:
        line(f"Every request has {encode(conditions.model_options).decode()}.")
    if about.champion:
        line(f"The champion is {about.champion.name}, with version {about.champion.version}.")
    line()
    show_race(overview.race, as_json=False) if overview.race else line("There has been no race yet.")
    if overview.versions is not None:
        line()
        show_versions(overview.versions, as_json=False)
    return None


def show_races(races: Sequence[Race], *, as_json: bool) -> None:
    if as_json:
        return print_json({"races": races})
    if not races:
        return line("There has been no race yet.")
    rows: list[list[Styled]] = [
        [
            str(race.id),
            when(race.opened),
            race.phase,
            str(len(race.entries)),
            race.standings.title.name if race.standings and race.standings.title else "",
        ]
        for race in races
    ]
    return table([heading("Race", "Opened", "Phase", "Entries", "Champion"), *rows], right=(0, 3))


def show_race(race: Race, *, as_json: bool) -> None:
    if as_json:
        return print_json(race)
    terms = race.terms
    size = f"{terms.description}, and {count(terms.validators, 'run')} of each version"
    line((f"Race {race.id} is {race.phase}", "bold"), f": {size}.")
    if race.note:
        line((race.note, "yellow"))
    if race.standings:
        show_standings(race.standings, race.title_reason)
    elif race.entries:
        rows = [_entry_row(entry, race) for entry in race.entries]
        table([heading("Name", "Version", "Runs", "Voided", ""), *rows], right=(1, 2, 3))
    elif race.expected:
        line(f"Entered so far: {', '.join(f'{each.name} (version {each.version})' for each in race.expected)}.")
    for warning in _warnings(race):
        line((warning, "yellow"))
    if race.waiting_for:
        line(f"It is waiting for {race.waiting_for}.")
    line((f"Commitment {race.commitment}", "dim"))
    return line((f"Seed       {race.seed}", "dim")) if race.seed else None


def _entry_row(entry: RaceEntry, race: Race) -> list[Styled]:
    runs = f"{entry.runs} of {race.terms.validators}"
    remark = "dropped" if entry.dropped else "champion" * (entry.version == race.champion)
    return [entry.name, str(entry.version), runs, str(entry.voided), remark]


def show_standings(standings: Standings, title_reason: str | None) -> None:
    rows = standings.leaderboard
    horizon, calls = "Horizon" * any(row.horizon for row in rows), "Calls" * any(row.effort for row in rows)
    titles = heading("Rank", "Name", "Version", "Score (95% interval)", "Passed", horizon, calls, "Runs", "")
    table([titles, *map(_standing_row, rows)], right=(0, 2, 4, 6, 7))
    line(title_reason or "")


def _standing_row(row: LeaderboardRow) -> list[Styled]:
    remarks = [f"{row.unscored} unscored"] if row.unscored else []
    if row.challenge:
        remarks.append(f"{row.challenge.difference['mean']:+.3f} on the champion, p = {row.challenge.p:.2g}")
    if row.tie_effort:
        remarks.append(f"tied, with {row.tie_effort.calls:.1f} calls on the shared passes")
    return [
        str(row.rank),
        row.name,
        str(row.version),
        score_text(row.score),
        f"{row.pass_rate['mean']:.0%}",
        horizon_text(row.horizon).partition(" (")[0] if row.horizon else "",
        f"{row.effort.calls:.1f}" if row.effort else "",
        str(row.runs),
        "; ".join(remarks),
    ]


def dropping(entry: RaceEntry) -> str:
    return f"Version {entry.version} of {entry.name} was dropped: {entry.dropped}"


def _warnings(race: Race) -> Iterator[str]:
    for row in race.standings.leaderboard if race.standings else ():
        if row.overfit:
            yield f"Version {row.version} scored far higher on the public suite: {score_text(row.public)}."
        for name in row.strays:
            yield f"The validator {name} strays from the median on version {row.version}."
    for entry in race.entries:
        if entry.dropped:
            yield dropping(entry)
            if entry.version == race.champion:
                yield "It was the champion, so the title goes to the highest score."
        elif race.standings and not entry.runs:
            yield f"Version {entry.version} of {entry.name} has no run, and so no rank."
        for each in entry.deliveries:
            if each.state == "refused":
                yield f"The run of version {entry.version} by {each.validator} was refused: {each.reason}"
        voided = [each.reason for each in entry.deliveries if each.state == "void"]
        if voided and entry.runs < race.terms.validators:
            yield f"The last voided run of version {entry.version}: {voided[-1]}"
