"""What the viewer's templates can call, beyond what every page of Errands can."""

import shlex

from errands.kinds.shop.grader.causes import cause_of, unordered_checks
from errands.kinds.shop.pages.scenes import claims_in, keyless, price_text
from errands.viewer.addresses import address
from errands.viewer.look import Pages
from errands.viewer.prose import brief, clip, prose
from errands.viewer.timeline import fields_of, gist_of
from errands.viewer.words import check_meaning, explain_failure, words


def equip(pages: Pages) -> Pages:
    pages.environment.filters.update(
        brief=brief,
        clip=clip,
        fields=fields_of,
        gist=gist_of,
        price=price_text,
        prose=prose,
        keyless=keyless,
        shell=shlex.quote,
    )
    pages.environment.globals.update(
        claims_in=claims_in,
        address=address,
        cause_of=cause_of,
        unordered_checks=unordered_checks,
        check_meaning=check_meaning,
        explain_failure=explain_failure,
        statuses=words().statuses,
    )
    return pages
