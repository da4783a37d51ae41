import shutil
import subprocess

from tests.support import require


def rendered(path):
    """The page as Chromium has parsed it."""
    browser = require(shutil.which("chromium"), "Chromium")
    options = [
        *("--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"),
        *("--disable-component-update", "--no-proxy-server", f"--user-data-dir={path}.profile"),
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    command = [browser, *options, "--dump-dom", path.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
