"""`errands arena`: an open competition that anyone can host."""

from errands.cli.arena import archive, hosting, operator, participant, race

COMMANDS = {
    "demo": hosting.demo,
    "init": hosting.init,
    "serve": hosting.serve,
    "check": participant.check,
    "submit": participant.submit,
    "status": participant.status,
    "choose": participant.choose,
    "suite": participant.suite,
    "validator": hosting.validator,
    "queue": operator.queue,
    "log": operator.log,
    "publish": archive.publish,
    "verify": archive.verify,
    "user": operator.user_app,
    "review": operator.review_app,
    "race": race.app,
}
