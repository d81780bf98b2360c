"""Deciding whether a submission may compete, by reading it. The file is never run.

These checks give quick feedback, and a determined author can pass them. The sandbox and fresh tasks are the defence.
"""

from collections.abc import Iterator, Mapping, Sequence

from errands.arena.admission import allowlist, decoding, environment, tables
from errands.arena.admission.copying import copies
from errands.arena.admission.findings import Admission, AdmissionFinding, Decision, Hit, decide
from errands.arena.admission.submission import MAX_SOURCE_BYTES, Submission, Unreadable, parse, read_submission
from errands.core.suite import Suite

__all__ = ["MAX_SOURCE_BYTES", "Admission", "AdmissionFinding", "Decision", "admit", "read_submission"]

_CHECKS = (*allowlist.CHECKS, *environment.CHECKS, *tables.CHECKS, decoding.decoded_constants)
# Authors try their agents out under `if __name__ == "__main__":`, with files and with Errands' own API.
_ALLOWED_UNDER_MAIN = frozenset({"internals", "files", "paths", "unknown_import", "clock", "host", "fixed_address"})


def admit(
    source: bytes, suites: Sequence[Suite] = (), others: Mapping[str, bytes] = {}, starter: bytes | None = None
) -> Admission:
    """Check a file against the rules, the disclosed `suites`, and other participants' sources by label.

    Anyone may use the code of the `starter`.
    """
    try:
        tree = parse(source)
    except Unreadable as error:
        return decide([error.hit])
    return decide([*_broken_rules(Submission(tree), suites), *copies(tree, others, starter)])


def _broken_rules(file: Submission, suites: Sequence[Suite]) -> Iterator[Hit]:
    unrun = file.lines_never_run()
    for check in _CHECKS:
        yield from (hit for hit in check(file) if hit.line not in unrun or hit.rule not in _ALLOWED_UNDER_MAIN)
    unread = unrun | file.docstring_lines()  # An id there is likelier a note on how to try the agent out.
    for suite in suites:
        for hit in tables.matches(file, suite):
            yield hit._replace(rule="fixed_answer") if hit.rule == "known_id" and hit.line in unread else hit
