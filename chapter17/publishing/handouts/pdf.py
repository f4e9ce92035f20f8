"""Print a handout through Chromium."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from chapter17.publishing.handouts.pages import HandoutError

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "microsoft-edge", "msedge")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_SECONDS = 120


def find_chromium() -> str:
    """Return the browser that the CHROMIUM environment variable names, or else one on PATH."""
    chosen = os.environ.get("CHROMIUM")
    names = [chosen] if chosen else BROWSERS
    for name in names:
        if found := shutil.which(name):
            return found
    raise HandoutError(
        f"No browser found: looked for {', '.join(names)}. Install Chromium, or set the "
        "environment variable CHROMIUM to the full path of Chromium, Chrome or Edge."
    )


def print_to_pdf(html: Path, code: bool = True) -> bytes:
    """Print a handout, with or without its code, and return the PDF."""
    command = [find_chromium(), "--headless", "--disable-gpu", "--no-first-run", *OFFLINE]
    command += ["--no-pdf-header-footer", "--generate-pdf-document-outline"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium does not start as root otherwise
    html = html.resolve()
    # Beside the page, because Chromium from a snap cannot reach the system's temporary folder.
    with TemporaryDirectory(dir=html.parent, ignore_cleanup_errors=True) as profile:
        draft = Path(profile, "handout.pdf")
        command += [f"--user-data-dir={profile}", f"--print-to-pdf={draft}"]
        command.append(html.as_uri() + ("" if code else "?code=hidden"))
        try:
            run = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise HandoutError(f"{command[0]} did not finish printing {html.name}.") from None
        if run.returncode or not draft.exists():
            raise HandoutError(f"{command[0]} could not print {html.name}.\n{run.stderr}".strip())
        return draft.read_bytes()
