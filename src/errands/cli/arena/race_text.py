"""Races and their standings, for the terminal."""

from collections.abc import Iterator, Sequence

from errands.arena.client import Overview
from errands.arena.shapes import Entry, Race
from errands.arena.standings import Row, Standings
from errands.cli.arena.text import heading, score_text, show_versions, when
from errands.cli.terminal import Styled, count, line, print_json, table

_TITLES = {"vacant": "takes the vacant title", "defended": "keeps the title", "taken": "takes the title"}


def show_overview(overview: Overview, *, as_json: bool) -> None:
    if as_json:
        return print_json(overview)
    about, me = overview.arena, overview.user
    line((about.name, "bold"), f". You are {me.name} ({me.role})." if me else "")
    conditions = about.rules.conditions
    line(f"Agents get {conditions.timeout:g} s an episode, and may call {', '.join(conditions.models) or 'no model'}.")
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
    size = f"{count(terms.tasks, f'{terms.difficulty} task')}, and {count(terms.validators, 'run')} of each version"
    line((f"Race {race.id} is {race.phase}", "bold"), f": {size}.")
    if race.note:
        line((race.note, "yellow"))
    if race.standings:
        show_standings(race.standings)
    elif race.entries:
        rows = [_entry_row(entry, race) for entry in race.entries]
        table([heading("Name", "Version", "Runs", "Voided", ""), *rows], right=(1, 2, 3))
    for warning in _warnings(race):
        line((warning, "yellow"))
    if race.waiting_for:
        line(f"It is waiting for {race.waiting_for}.")
    line((f"Commitment {race.commitment}", "dim"))
    return line((f"Seed       {race.seed}", "dim")) if race.seed else None


def _entry_row(entry: Entry, race: Race) -> list[Styled]:
    runs = f"{entry.runs} of {race.terms.validators}"
    remark = "dropped" if entry.dropped else "champion" * (entry.version == race.champion)
    return [entry.name, str(entry.version), runs, str(entry.voided), remark]


def show_standings(standings: Standings) -> None:
    titles = heading("Rank", "Name", "Version", "Score (95% interval)", "Passed", "Runs", "")
    table([titles, *map(_standing_row, standings.leaderboard)], right=(0, 2, 4, 5))
    title = standings.title
    line(f"{title.name} {_TITLES[title.how]}, with version {title.version}." if title else "The title is vacant.")


def _standing_row(row: Row) -> list[Styled]:
    remarks = [f"{row.unscored} unscored"] if row.unscored else []
    if row.challenge:
        remarks.append(f"{row.challenge.difference['mean']:+.3f} on the champion, p = {row.challenge.p:.2g}")
    passed = f"{row.pass_rate['mean']:.0%}"
    return [str(row.rank), row.name, str(row.version), score_text(row.score), passed, str(row.runs), "; ".join(remarks)]


def dropping(entry: Entry) -> str:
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
