"""A kind of errand of your own: book a meeting at the first hour that suits everybody.

errands run --kind examples/own_kind.py -n 6 --agent oracle
"""

from typing import Annotated

import errands
from errands import Check, ToolError, tool

HOURS = range(9, 17)
TEAMS = ["design", "finance", "legal", "sales", "security", "support"]


class Options(errands.ComposeOptions):
    guests: Annotated[int, errands.Option("How many teams must come.", metavar="N")] = 3


class Meeting(errands.BaseTask):
    busy: dict[str, list[int]]  # The agent sees only the request, and what the tools return.


class Calendar(errands.Environment):
    max_calls = 12

    @tool
    def busy_hours(self, team: str):
        """List the hours, from 9 to 16, at which a team is busy."""
        if team not in self.task.busy:
            raise ToolError(f"There is no calendar for {team}.")
        return {"busy": self.task.busy[team]}

    @tool(ends=True)
    def book(self, hour: int):
        """Book the meeting, which ends the errand. You have {max_calls} calls in all."""
        return {"booked": hour}


def free_hours(busy):
    return [hour for hour in HOURS if not any(hour in hours for hours in busy.values())]


class Meetings(errands.Kind):
    name = "meetings"
    options = Options
    task_type = Meeting
    environment = Calendar

    def make_task(self, rng, options):
        teams = rng.sample(TEAMS, options.guests)
        busy = {team: sorted(rng.sample(HOURS, 3)) for team in teams}
        if not (free := free_hours(busy)):
            return None  # Draw again.
        looks = [{"name": "busy_hours", "args": {"team": team}} for team in teams]
        return Meeting(
            request=f"Book the first hour at which these teams are all free: {', '.join(teams)}.",
            busy=busy,
            solution=[*looks, {"name": "book", "args": {"hour": free[0]}}],
        )

    def checks(self, task, ledger):
        last = ledger[-1] if ledger else None
        hour, first = last and last.observed().get("booked"), free_hours(task.busy)[0]
        if hour is None:
            return {"booked": Check.failed("It booked nothing.")}
        return {"booked": True, "first_free": Check(hour == first, f"It booked {hour}, not {first}.", last.step)}
