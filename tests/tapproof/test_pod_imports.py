"""A pod starts without the libraries that only some of its callers need."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


def test_a_pod_imports_no_database_model_or_mcp_library_as_it_starts():
    code = "import sys, tapproof.commands.pod; print(*(name for name, module in sys.modules.items() if module))"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "a2a" in imported
    assert not {"sqlalchemy", "langgraph", "mcp", "trustme"} & set(imported)
