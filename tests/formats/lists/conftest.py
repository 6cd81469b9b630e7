import pytest

from posebench_cli.formats.text import list_rows


@pytest.fixture(autouse=True, scope="package")
def read_as_long_lists():
    """These short lists take the way of long ones. The other tests' lists take their own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(list_rows, "_LEAST_LINES_FOR_PANDAS", 0)
        yield


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "list.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
