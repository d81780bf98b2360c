"""`errands arena`: an open competition that anyone can host."""

from errands.cli.arena import archive, check, demo, entering, init, race, review, serve, status, user, validator

COMMANDS = {
    "demo": demo.demo,
    "init": init.init,
    "serve": serve.serve,
    "check": check.check,
    "submit": entering.submit,
    "status": status.status,
    "choose": entering.choose,
    "suite": entering.suite,
    "validator": validator.validator,
    "log": review.log,
    "publish": archive.publish,
    "verify": archive.verify,
    "user": user.app,
    "review": review.app,
    "race": race.app,
}
