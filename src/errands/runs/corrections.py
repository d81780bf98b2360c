"""Correcting the models of a run that has no score from them yet."""

from msgspec.structs import replace

from errands.core.errors import InputError
from errands.models.endpoints import Endpoint, resolve_endpoint
from errands.runs.journal import discard_journal, read_journals
from errands.runs.options import RunOptions
from errands.runs.run import Run

_NO_ADDRESS = "http://unnamed.invalid"  # Marks a name that brings no address of its own. It is never called.


def corrected(settings: RunOptions, **names: str | None) -> RunOptions:
    """Each keyword is a model of the settings. A bare name keeps the address and the key that the run has."""
    changes: dict[str, Endpoint] = {}
    for role, name in names.items():
        if name is not None:
            if not (old := getattr(settings, role)):
                flag = f"--{role.replace('_', '-')}"
                raise InputError(f"the run began with no {flag}, so there is none to correct; start a new run")
            new = resolve_endpoint(name, _NO_ADDRESS)
            changes[role] = replace(old, model=new.model) if new.base_url == _NO_ADDRESS else new
    return replace(settings, **changes)


def replaced_models(before: RunOptions, after: RunOptions) -> list[Endpoint]:
    pairs = ((before.model, after.model), (before.shopper, after.shopper), (before.image_model, after.image_model))
    return [old for old, new in pairs if old and new and (old.model, old.base_url) != (new.model, new.base_url)]


def require_no_score(run: Run, model: Endpoint) -> None:
    """Refuse to replace a model that may have had a part in a score."""
    if any(result.is_scored for result in run.history()):
        raise InputError(
            f"{run.path} has episodes that were scored with {model.model}, and a run never mixes two models; "
            "start a new run, or if only its server has moved, give --base-url alone"
        )


def forget_progress(run: Run) -> None:
    """An episode that one model began is not finished by another."""
    for saved in read_journals(run.path):
        discard_journal(run.path, saved.job)
