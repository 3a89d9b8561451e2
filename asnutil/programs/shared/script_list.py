"""`scripts` in the result of a job that writes several: each with its steps, and whether it has run."""

from collections.abc import Callable, Iterable
from typing import Any

from asnutil.batch.deliver import show_plan
from asnutil.batch.job import Job
from asnutil.db2.plan import Step


class ScriptList:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._scripts: list[dict[str, Any]] = []
        job.report.result["scripts"] = self._scripts

    def add(self, name: str, db: str, steps: Iterable[Step]) -> Callable[[], None]:
        """Shows the steps. Returns what to call once they have run, as a Delivery's `look_again`."""
        script = {"name": name, "db": db, "steps": show_plan(self._job, steps), "ran": False}
        self._scripts.append(script)
        return lambda: script.update(ran=True)

    @property
    def left(self) -> list[str]:
        """The names of those that have steps, and have not run."""
        return [script["name"] for script in self._left()]

    @property
    def left_with_servers(self) -> str:
        return "; ".join(f"{script['name']} on {script['db']}" for script in self._left())

    def _left(self) -> list[dict[str, Any]]:
        return [script for script in self._scripts if script["steps"] and not script["ran"]]
