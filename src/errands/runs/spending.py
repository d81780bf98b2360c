"""What a run's models have used, with each call counted once however often its episode was resumed."""

from collections.abc import Iterable

from errands.models.track import total_usage
from errands.models.usage import Usage
from errands.runs.journal import Saved
from errands.runs.records import Job, Result


def spent(history: Iterable[Result], journals: Iterable[Saved]) -> Usage:
    """An attempt that was begun again from the start was still paid for. One that was resumed is part of the next."""
    under_way = {saved.job: total_usage(saved.inference) for saved in journals if saved.inference}
    settled, latest = Usage(), dict[Job, Usage]()
    for result in history:
        if result.usage:
            if not result.resumed and result.job in latest:
                settled += latest[result.job]
            latest[result.job] = result.usage
        if result.is_scored and result.job in latest:  # It is never played again, so it need not be remembered.
            settled += latest.pop(result.job)
            under_way.pop(result.job, None)
    return sum((latest | under_way).values(), settled)
