"""A race's life: open, frozen, running, and then closed or cancelled."""

from collections import Counter

from sqlalchemy.orm import Session

from errands.arena.cohort import SEED_BYTES, catalog_of, commitment, compose_cohort, race_options
from errands.arena.db.tables import EntryRow, LeaseRow, RaceRow
from errands.arena.host import queries
from errands.arena.host.arena import Arena, one_line
from errands.arena.host.race_views import lacking_runs, view_of
from errands.arena.rules import LONGEST_WAIT, Terms
from errands.arena.shapes import NewRace, Phase, Race, Refusal
from errands.arena.standings import Entrant, standings
from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.options import given
from errands.core.suite import Suite
from errands.core.text import count


def open_race(arena: Arena, by: str, new: NewRace) -> Race:
    public, options = arena.folder.public_suite, _options(arena, new)
    closes = new.closes.timestamp() if new.closes else None
    if closes is not None and not 0 < closes - arena.clock() <= 2 * LONGEST_WAIT:
        raise Refusal(422, "entries must close within the next two years; give such a time")
    catalog = catalog_of(public)
    with arena.db.reading() as session:
        excluded = _to_exclude(arena, session)
    terms = Terms(
        tasks=new.tasks,
        difficulty=options.pop("difficulty", None),
        validators=new.validators,
        catalog=catalog.digest if catalog else None,
        composer_version=public.definition.composer_version,
        kind=public.kind,
        options=options,
        tie_break="effort",
        excluded=excluded,
        conditions=arena.rules.conditions,
    )
    trial = _compose(arena, arena.entropy(SEED_BYTES).hex(), terms, [])  # On a seed that is thrown away.
    seed = arena.entropy(SEED_BYTES).hex()
    with arena.db.writing() as session:
        if _to_exclude(arena, session) != excluded:
            raise Refusal(409, "another race was held while this one was being opened; open it again")
        race = RaceRow(phase="open", seed=seed, commitment=commitment(seed, terms), terms=terms, opened=arena.clock())
        race.closes = closes
        if scarce := _scarce_families(public, trial):
            _add_note(race, f"The catalog is running short of fresh tasks in: {', '.join(scarce)}")
        session.add(race)
        session.flush()
        arena.log(session, by, "open", f"race {race.id}", f"commitment {race.commitment}")
        return view_of(arena, session, race, is_operator=True)


def freeze(arena: Arena, by: str, number: int, force: str | None = None) -> Race:
    """The entries are fixed before the cohort exists. A server that is killed in between goes on when it starts."""
    with arena.db.writing() as session:
        race = _race_in(session, number, "frozen", "open", "frozen")
        if race.phase == "open":
            _fix_entries(arena, session, race, force)
            arena.log(session, by, "freeze", f"race {number}", force)
    return start_frozen(arena, number)


def start_frozen(arena: Arena, number: int) -> Race:
    with arena.db.reading() as session:
        race = queries.race_numbered(session, number)
        seed, terms, frozen = race.seed, race.terms, [entry.version.digest for entry in race.entries]
    cohort = _compose(arena, seed, terms, frozen)
    arena.folder.add_suite(cohort)
    with arena.db.writing() as session:
        race = queries.race_numbered(session, number)
        race.cohort = cohort.digest  # Even if it was cancelled meanwhile: its seed is out, so its tasks are.
        if race.phase == "frozen":
            race.phase = "running"
        return view_of(arena, session, race, is_operator=True)


def drop(arena: Arena, by: str, number: int, version_id: int, reason: str) -> Race:
    """Take a version out of the standings. It still counts as frozen, so the cohort stays as it is."""
    with arena.db.writing() as session:
        race = _race_in(session, number, "changed", "running")
        if not (entry := session.get(EntryRow, (number, version_id))):
            raise Refusal(404, f"version {version_id} is not in race {number}; `errands arena race show` lists those")
        entry.dropped = one_line(reason)
        queries.withdraw_leases(session, arena.clock(), LeaseRow.race_id == number, LeaseRow.version_id == version_id)
        arena.log(session, by, "drop", f"version {version_id} from race {number}", reason)
        return view_of(arena, session, race, is_operator=True)


def close(arena: Arena, by: str, number: int, force: str | None = None) -> Race:
    """With `force`, each version is ranked on the runs that it has."""
    with arena.db.writing() as session:
        race = _race_in(session, number, "closed", "running")
        runs = queries.leases_by_version(session, LeaseRow.race_id == number, LeaseRow.state == "accepted")
        if lacking := lacking_runs(race, runs):
            if not force:
                raise Refusal(409, f"race {number} lacks {count(lacking, 'run')}; wait, or give --force --reason TEXT")
            _add_note(race, f"Closed {count(lacking, 'run')} short: {force}")
        entrants = [
            Entrant(each.owner, each.id, each.public, {run.validator: run.scores for run in runs[each.id]})
            for each in (entry.version for entry in race.entries if not entry.dropped)
        ]
        if not any(entrant.runs for entrant in entrants):
            raise Refusal(409, f"race {number} has no run to rank; wait, or end it with `errands arena race cancel`")
        race.standings = standings(entrants, race.champion, by_effort=bool(race.terms.tie_break))
        return _end(arena, session, by, race, "closed", force)


def cancel(arena: Arena, by: str, number: int, reason: str) -> Race:
    """The seed is revealed all the same, so that an operator cannot quietly draw again."""
    with arena.db.writing() as session:
        race = _race_in(session, number, "cancelled", "open", "frozen", "running")
        _add_note(race, f"Cancelled: {reason}")
        return _end(arena, session, by, race, "cancelled", reason)


def _options(arena: Arena, new: NewRace) -> JsonObject:
    """An arena of format 1 stores no options, and its public suite has the difficulty."""
    public = arena.folder.public_suite
    chosen = given(difficulty=public.settings.get("difficulty")) | arena.manifest.options
    chosen |= new.options | given(difficulty=new.difficulty)
    try:
        return race_options(public.definition, chosen)
    except InputError as error:
        raise Refusal(422, str(error)) from error


def _to_exclude(arena: Arena, session: Session) -> tuple[str, ...]:
    if race := queries.race_under_way(session):
        steps = "close it" if race.phase == "running" else "freeze it and then close it"
        raise Refusal(409, f"race {race.id} is still {race.phase}; first {steps}, or cancel it")
    return tuple(sorted(queries.disclosed_suites(arena, session)))


def _compose(arena: Arena, seed: str, terms: Terms, frozen: list[str]) -> Suite:
    catalog = catalog_of(arena.folder.public_suite)
    excluded = [arena.folder.suite(digest) for digest in terms.excluded]
    try:
        return compose_cohort(seed, terms, frozen, catalog, excluded)
    except InputError as error:
        raise Refusal(409, f"no fresh cohort can be composed: {error}") from error


def _scarce_families(public: Suite, trial: Suite) -> list[str]:
    """Families take turns, so one falls behind only if it has run out. Others then make up the number."""
    if not catalog_of(trial):  # Its tasks are drawn at random.
        return []
    made = Counter(task.family for task in trial.tasks)
    return sorted({task.family for task in public.tasks if made[task.family] < max(made.values()) - 1})


def _race_in(session: Session, number: int, done: str, *phases: Phase) -> RaceRow:
    race = queries.race_numbered(session, number)
    if race.phase not in phases:
        raise Refusal(409, f"race {number} is {race.phase}, and only one that is {phases[0]} can be {done}")
    return race


def _fix_entries(arena: Arena, session: Session, race: RaceRow, force: str | None) -> None:
    if unsettled := queries.unsettled(session, race, "review", "qualifying"):
        waiting = f"{count(unsettled, 'version')} still in review or qualifying"
        if not force:
            raise Refusal(409, f"the race would leave out {waiting}; wait, or give --force --reason TEXT")
        _add_note(race, f"Frozen with {waiting}: {force}")
    title = queries.champion(session)
    if not (entered := queries.entrants(session, race)):
        raise Refusal(409, "no version has qualified, so there is nobody to race; `errands arena status` shows why")
    race.entries = [EntryRow(version_id=version.id) for version in entered]
    race.phase, race.frozen, race.champion = "frozen", arena.clock(), title.version if title else None


def _add_note(race: RaceRow, note: str) -> None:
    race.note = "; ".join(filter(None, (race.note, one_line(note))))


def _end(arena: Arena, session: Session, by: str, race: RaceRow, phase: Phase, reason: str | None) -> Race:
    race.phase, race.ended = phase, arena.clock()
    queries.withdraw_leases(session, arena.clock(), LeaseRow.race_id == race.id)
    arena.log(session, by, "close" if phase == "closed" else "cancel", f"race {race.id}", reason)
    return view_of(arena, session, race, is_operator=True)
