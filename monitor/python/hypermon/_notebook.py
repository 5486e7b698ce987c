"""Shows a report in a notebook's cell."""

import html
import tempfile
from collections.abc import Callable
from pathlib import Path


def framed(write_report: Callable[[Path], None]) -> str:
    """The frame keeps the page's styles and scripts apart from the notebook's."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        write_report(path)
        page = html.escape(path.read_text(encoding="utf-8"))
    style = "width: 100%; height: 40rem; border: 0"
    return f'<iframe title="hypermon report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
