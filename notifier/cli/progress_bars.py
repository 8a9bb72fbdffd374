"""A progress bar with a rate, for each step of a long command."""

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TaskID, TimeElapsedColumn
from rich.text import Text


class _Rate(ProgressColumn):
    def render(self, task: Task) -> Text:
        done = f"{task.completed:,.0f}"
        if task.total:
            done += f" of {task.total:,.0f}"
        speed = task.speed or 0
        return Text(f"{done}, {speed:,.0f} a second")


class ProgressBars:
    """Shows the current step on standard error, and leaves nothing behind."""

    def __init__(self) -> None:
        columns = ("{task.description}", BarColumn(), _Rate(), TimeElapsedColumn())
        self._bars = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
        self._steps: dict[str, TaskID] = {}

    def __enter__(self) -> "ProgressBars":
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bars.stop()

    def advance(self, step: str, amount: int, total: int | None = None) -> None:
        """Adds `amount` to a step's count. A new step replaces the one before it."""
        if not amount:
            return
        if step not in self._steps:
            for earlier in self._steps.values():
                self._bars.update(earlier, visible=False)
            self._steps[step] = self._bars.add_task(step, total=total)
        self._bars.advance(self._steps[step], amount)
