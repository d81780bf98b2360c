"""A sleeping shell beside each child, which ends the child's tree if this process dies, even by SIGKILL.

PR_SET_PDEATHSIG cannot do this job: it follows the starting thread and not the process, it reaches no grandchild,
and only Linux has it. The end of a pipe has none of these faults.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import Self

from errands.sandbox.launch import MARK

# The group is frozen first and killed last, so that the sweep can still trace each process to its parent. Names
# travel in the environment, so that killing Errands by a pattern on its command line spares the guard.
SCRIPT = """
read -r leader; read -r _
[ "$leader" ] && kill -s STOP -- "-$leader"
"$PYTHON" -P -c "$SWEEP" "$leader" "$1" "$2"
[ "$leader" ] && kill -s KILL -- "-$leader"
"""
SWEEP = """
import sys
from errands.sandbox.tree import sweep
sweep(int(sys.argv[1] or 0), sys.argv[2], float(sys.argv[3]))
"""

_lifelines: set[int] = set()


class Guard:
    """Enter it before the child starts, with `mark` in the child's environment; leave it once the tree has gone."""

    def __enter__(self) -> Self:
        self.mark = os.urandom(8).hex()
        self.since = time.time()
        listening, self._lifeline = os.pipe()
        _lifelines.add(self._lifeline)
        env = {
            name: value for name, value in os.environ.items() if name == "HOME" or name.startswith(("PYTHON", "LD_"))
        }
        try:
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", SCRIPT, "guard", self.mark, str(self.since)],
                env=env | {"PYTHON": sys.executable, "SWEEP": SWEEP},
                stdin=listening,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError:
            self._let_go()
            raise
        finally:
            os.close(listening)
        return self

    @property
    def env(self) -> dict[str, str]:
        return {MARK: self.mark}

    def watch(self, leader: int) -> None:
        """Name the process that leads the child's group."""
        os.write(self._lifeline, b"%d\n" % leader)

    def __exit__(self, *_: object) -> None:
        self._shell.kill()
        self._shell.wait()
        self._let_go()

    def _let_go(self) -> None:
        _lifelines.discard(self._lifeline)
        os.close(self._lifeline)


def _drop_lifelines() -> None:
    """A fork of this process must not keep our children alive after us."""
    while _lifelines:
        with suppress(OSError):
            os.close(_lifelines.pop())


os.register_at_fork(after_in_child=_drop_lifelines)
