"""Deciding whether a submission may compete, by reading it. The file is never run.

These checks are a filter. The sandbox and fresh tasks are the defence.
"""

import ast
from collections.abc import Iterator, Mapping, Sequence

from errands.arena.admission import circumstances, hardcoding, hiding, reach, recognising, reflection
from errands.arena.admission.copying import copies
from errands.arena.admission.disclosed import disclosed
from errands.arena.admission.dormant import EXCUSED, docstring_lines, dormant_lines
from errands.arena.admission.findings import Admission, Decision, Finding, Hit, decide
from errands.arena.admission.program import Program
from errands.arena.admission.reading import MAX_SOURCE_BYTES, Unreadable, parse, read_submission
from errands.core.protocols import Suite

__all__ = ["MAX_SOURCE_BYTES", "Admission", "Decision", "Finding", "admit", "read_submission"]

_RULES = (
    reach.entry,
    reach.imports,
    reach.forbidden_names,
    reach.forbidden_members,
    reach.prying,
    reach.fetched_members,
    reach.patching,
    reach.addresses,
    reach.endpoints,
    reach.log_files,
    reflection.chosen_members,
    reflection.opened_namespaces,
    hardcoding.id_tables,
    hardcoding.keyed_tables,
    hardcoding.fixed_answers,
    recognising.by_length,
    hiding.blobs,
    hiding.packed_numbers,
    hiding.decoded_constants,
    hiding.spelt_out,
    circumstances.branching,
    circumstances.environment,
)
_SUITE_RULES = (
    hardcoding.known_ids,
    hardcoding.known_hashes,
    hardcoding.known_requests,
    hardcoding.request_fragments,
    recognising.by_price,
)


def admit(source: bytes, suites: Sequence[Suite] = (), others: Mapping[str, bytes] = {}) -> Admission:
    """Check a file against the rules, the disclosed `suites`, and other participants' sources by label."""
    try:
        tree = parse(source)
        return decide([*_broken_rules(tree, suites), *copies(tree, others)])
    except Unreadable as error:
        return decide([error.hit])


def _broken_rules(tree: ast.Module, suites: Sequence[Suite]) -> Iterator[Hit]:
    program = Program(tree)
    dormant = dormant_lines(program)
    for rule in _RULES:
        yield from (hit for hit in rule(program) if hit.line not in dormant or hit.rule not in EXCUSED)
    unread = dormant | docstring_lines(program)  # An id there is likelier a note on how to try the agent out.
    for suite in suites:
        for suite_rule in _SUITE_RULES:
            for hit in suite_rule(program, disclosed(suite)):
                yield hit._replace(rule="fixed_answer") if hit.rule == "known_id" and hit.line in unread else hit
