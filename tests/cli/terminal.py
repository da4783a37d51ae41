"""Runs a command in this process, as a user would in a terminal."""

import io
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from shaftwatch_services.cli.main import main


def run_in(folder, *arguments):
    """The exit status, the output and the errors."""
    with (
        chdir(folder),
        patch.object(sys, "argv", ["shaftwatch", *arguments]),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as errors,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return ended.value.code or 0, out.getvalue(), errors.getvalue()
