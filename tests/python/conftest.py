import json
import subprocess

import pytest


@pytest.fixture(autouse=True)
def use_temp_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_program():
    """Runs an installed program, and returns its JSON."""

    def run(line):
        process = subprocess.run(f"{line} --json", shell=True, capture_output=True, text=True)
        if process.returncode != 0:
            raise RuntimeError(process.stderr)
        return json.loads(process.stdout)

    return run
