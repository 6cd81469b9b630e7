"""Outputs: checked before the work, written whole or not at all, and never over an input."""

import os
import shutil
import signal
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from posebench_cli.cli import console
from posebench_cli.cli.console import Content
from posebench_cli.findings import InputError
from posebench_cli.formats.files import identity
from posebench_cli.formats.images import depth_maps
from posebench_cli.settings import spell_option

PLOT_FORMATS = ("png", "pdf", "svg")
_NEEDS = {"plot": ("matplotlib",), "report": ("matplotlib", "jinja2")}
_DESCRIPTOR_FOLDERS = ("/dev/fd", "/proc/self/fd", "/proc/thread-self/fd")
_MAX_LINKS = 40
_OTHER_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".bz2", ".xz", ".zst", ".7z")
_ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU")


class Destinations:
    def __init__(self, paths: Mapping[str, str | None], inputs: Iterable[Path]) -> None:
        """A key of `paths` names an option, such as `summary_csv`, or an argument: `OUTPUT`."""
        self._paths = {name: path for name, path in paths.items() if path is not None}
        self.protect(inputs)
        taken: dict[object, str] = {}
        for name, path in self._paths.items():
            option = _option(name)
            _require_libraries(option, _NEEDS.get(name, ()))
            if name == "plot" and self.plot_format not in PLOT_FORMATS:
                raise InputError(f"--plot {path}: the name must end in .png, .pdf or .svg")
            if path.lower().endswith(_OTHER_ARCHIVES):
                raise InputError(f"{option} {path}: no such archive is written. Use .gz, or none")
            if path == os.devnull:
                continue
            target = _target(path)
            if target in taken:
                raise _overwriting(name, path, taken[target])
            taken[target] = f"the output of {option}"
            if target == "-":
                continue
            if _is_depth_map(Path(path)):
                raise _overwriting(name, path, "a depth map")
            descriptor = _descriptor(Path(path))
            if descriptor is None:
                _require_writable(option, path)
            else:
                with _blaming(Path(path)):
                    os.write(descriptor, b"")  # Fails unless it is open for writing.

    def protect(self, inputs: Iterable[Path]) -> None:
        """Refuse an output that is one of these files, by whichever name or link."""
        by_identity = {identity(path, stream=0): path for path in inputs}
        for name, path in self._paths.items():
            if path == os.devnull:
                continue
            if victim := by_identity.get(_target(path)):
                raise _overwriting(name, path, f"the input {victim}")

    @property
    def plot_format(self) -> str:
        return Path(self._paths["plot"]).suffix[1:].lower()

    def write(self, table: Callable[[], str], **makers: Callable[[], Content]) -> None:
        """Make each output that was asked for, then write them all."""
        contents = {path: makers[name]() for name, path in self._paths.items()}
        piped = [contents.pop(path) for path in list(contents) if _is_standard_output(path)]
        shown = piped[0] if piped else table()
        files = {Path(path): _encoded(path, content) for path, content in contents.items()}
        streams = {path: files.pop(path) for path in list(files) if _is_stream(path)}
        with _uninterrupted():
            _replace_all(files)
        for path, data in streams.items():
            with suppress(BrokenPipeError), _blaming(path):
                _write_stream(path, data)
        console.show(shown)


def _option(name: str) -> str:
    return name if name.isupper() else spell_option(name)


def _target(path: str) -> tuple[int, int] | str:
    return "-" if _is_standard_output(path) else identity(Path(path), stream=1)


def _overwriting(name: str, path: str, victim: str) -> InputError:
    return InputError(f"{_option(name)} {path}: would overwrite {victim}. Choose another file")


def _is_depth_map(path: Path) -> bool:
    """Which maps a run reads is known only later. No output is one, so all of them are spared."""
    if not os.path.isfile(path):  # noqa: PTH113  Never raises.
        return False
    try:
        depth_maps.read(path)
    except InputError:
        return False
    return True


def _encoded(path: str, content: Content) -> Iterable[bytes]:
    pieces = console.encoded(content)
    return _gzipped(pieces) if Path(path).suffix.lower() == ".gz" else pieces


def _gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """zlib's gzip header holds no time and no name, so equal contents give equal files."""
    compressor = zlib.compressobj(wbits=16 + zlib.MAX_WBITS)
    yield from map(compressor.compress, pieces)
    yield compressor.flush()


def _is_standard_output(path: str) -> bool:
    if path == "-":
        return True
    if path == os.devnull:
        return False
    return identity(Path(path), stream=1) == identity(Path("-"), stream=1)


def _descriptor(path: Path) -> int | None:
    """The open descriptor that a path such as /dev/stderr or /dev/fd/3 stands for.

    The shell has already chosen whether it appends. Opening the path anew would lose that.
    """
    own_folders = {os.path.realpath(name) for name in _DESCRIPTOR_FOLDERS}
    for _ in range(_MAX_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) in own_folders:
            return int(path.name) if int(path.name) < 2**31 else None
        if not os.path.islink(path):  # noqa: PTH114  Never raises.
            break
        path = path.parent / path.readlink()
    # As in `--csv log 2>>log`, where replacing the file would lose the messages too.
    with suppress(OSError):
        if os.path.samestat(path.stat(), os.fstat(2)):
            return 2
    return None


def _is_stream(path: Path) -> bool:
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


def _write_stream(path: Path, data: Iterable[bytes]) -> None:
    descriptor = _descriptor(path)
    stream = path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")
    with stream:
        stream.writelines(data)


def _require_libraries(option: str, libraries: Iterable[str]) -> None:
    if missing := [library for library in libraries if find_spec(library) is None]:
        remedy = 'In a clone of posebench, run: pip install ".[report]"'
        raise InputError(f"{option} needs {' and '.join(missing)}. {remedy}")


def _require_writable(option: str, typed: str) -> None:
    path = Path(typed)
    folder = Path(os.path.realpath(path)).parent
    if path.is_dir() or typed.endswith(("/", os.sep)):
        raise InputError(f"{option} {typed}: is a folder. Give a file's name")
    is_stream = _is_stream(path)
    if not (is_stream or folder.is_dir()):
        raise InputError(f"{option} {typed}: the folder {path.parent} does not exist")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{option} {typed}: is read-only")
    if not is_stream:
        # Only trying tells: permissions say nothing of a read-only or special file system.
        with _uninterrupted(), _blaming(path):
            _temporary(path, 0).touch(exist_ok=False)
            _temporary(path, 0).unlink()


def _temporary(path: Path, index: int) -> Path:
    return Path(os.path.realpath(path)).with_name(f".posebench-{os.getpid()}-{index}.tmp")


def _replace_all(files: Mapping[Path, Iterable[bytes]]) -> None:
    temporaries = {path: _temporary(path, index) for index, path in enumerate(files)}
    try:
        for path, temporary in temporaries.items():
            with _blaming(path), temporary.open("xb") as stream:
                if path.exists():
                    shutil.copymode(path, temporary)
                stream.writelines(files[path])
        for path, temporary in temporaries.items():
            with _blaming(path):
                temporary.replace(os.path.realpath(path))
    finally:
        for temporary in temporaries.values():
            temporary.unlink(missing_ok=True)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Turn a failure to write into an error that names the output, not its temporary file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold signals back until the writing is done, so that no temporary file stays behind.

    A merely blocked signal would go to one of a library's threads, and end the process there.
    """
    if threading.current_thread() is not threading.main_thread():
        yield  # Only the main thread may set handlers.
        return
    numbers = [getattr(signal, name) for name in _ENDING_SIGNALS if hasattr(signal, name)]
    received: list[int] = []
    previous = {
        number: signal.signal(number, lambda number, frame: received.append(number))
        for number in numbers
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        for number in received:
            signal.raise_signal(number)
