import pytest


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file in the test's folder."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty DMIML_DATA."""
    monkeypatch.setenv("DMIML_DATA", str(tmp_path / "home"))
    return tmp_path / "home"
