"""What a fork still shares with its parent: open files, sockets, pipes and shared memory."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import gc
import mmap
import os
import socket
import stat
import sys
import tempfile
from typing import Any, NamedTuple

from . import linux
from .view import View

_FIXED = 0x10
_KEPT_FLAGS = os.O_ACCMODE | os.O_APPEND
_HARMLESS = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")


class _File(NamedTuple):
    number: int
    path: str
    flags: int
    offset: int
    status: os.stat_result


class _Mapping(NamedTuple):
    start: int
    size: int
    protection: int
    offset: int
    inode: int
    path: str


class Inherited:
    def __init__(self) -> None:
        self.files: list[_File] = []
        self.mappings: list[_Mapping] = []
        self.libraries: list[str] = []
        self.connections = 0


def let_go(keep: set[int]) -> Inherited:
    """Stop sharing anything with the parent, and note what `restore` should give back."""
    held = Inherited()
    cut_descriptors(held, keep)
    if sys.platform == "linux":
        unshare_memory(held)
    if any(_is_users_database(file) for file in held.files):
        _journal_in_memory()
    return held


def cut_descriptors(held: Inherited, keep: set[int]) -> None:
    """Numbers stay taken: a closed one would be reused, and an old object would write to it."""
    numbers = [int(name) for name in os.listdir("/dev/fd")]
    statuses = {}
    for number in numbers:
        with contextlib.suppress(OSError):
            statuses[number] = os.fstat(number)
    dead, peer = socket.socketpair()
    peer.close()
    null = os.open(os.devnull, os.O_RDWR)
    for number, status in statuses.items():
        if number in keep:
            continue
        if number <= 2:
            _replace(number, null)
        elif stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
            _reopen(held, number, status, dead.fileno())
        elif stat.S_ISCHR(status.st_mode) and _path(number) in _HARMLESS:
            held.files.append(_File(number, _path(number), os.O_RDWR, 0, status))
        else:
            held.connections += stat.S_ISSOCK(status.st_mode)
            _replace(number, dead.fileno())
    dead.close()
    os.close(null)


def _path(number: int) -> str:
    if sys.platform == "darwin":
        return os.fsdecode(fcntl.fcntl(number, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{number}")


def _reopen(held: Inherited, number: int, status: os.stat_result, dead: int) -> None:
    """Opening it anew gives an offset of its own, and holds none of the parent's locks."""
    try:
        path = _path(number)
        flags = fcntl.fcntl(number, fcntl.F_GETFL) & _KEPT_FLAGS
        offset = os.lseek(number, 0, os.SEEK_CUR) if stat.S_ISREG(status.st_mode) else 0
        own = os.open(f"/proc/self/fd/{number}" if sys.platform == "linux" else path, os.O_RDONLY)
    except OSError:
        _replace(number, dead)
        return
    with contextlib.suppress(OSError):
        os.lseek(own, offset, os.SEEK_SET)
    _replace(number, own)
    os.close(own)
    held.files.append(_File(number, path, flags, offset, status))


def _replace(number: int, source: int) -> None:
    os.dup2(source, number, inheritable=number <= 2)


def unshare_memory(held: Inherited) -> None:
    with open("/proc/self/maps", "rb") as file:
        lines = file.read().splitlines()
    for line in lines:
        if b"omp" in line and b".so" in line:
            held.libraries.append(os.fsdecode(line.split(None, 5)[5]))
        if line[line.index(b" ") + 4] != ord("s"):
            continue
        addresses, mode, offset, _, inode, *name = line.split(None, 5)
        start, end = (int(part, 16) for part in addresses.split(b"-"))
        protection = sum(bit for bit, letter in zip((1, 2, 4), mode) if letter != ord("-"))
        path = os.fsdecode(name[0]) if name else ""
        mapping = _Mapping(start, end - start, protection, int(offset, 16), int(inode), path)
        if _map_privately(mapping, held):
            held.mappings.append(mapping)
            continue
        # Memory with no file behind it. A device's is not even read.
        is_device = path.startswith(("/dev/", "anon_inode")) and "(deleted)" not in path
        data = ctypes.string_at(start, end - start) if protection & 1 and not is_device else b""
        _map(mapping._replace(protection=3, offset=0), mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1)
        ctypes.memmove(start, data, len(data))


def _map_privately(mapping: _Mapping, held: Inherited) -> bool:
    """Copy on write, so that a mapped file of any size costs nothing."""
    for file in held.files:
        if (file.path, file.status.st_ino) == (mapping.path, mapping.inode):
            _map(mapping, mmap.MAP_PRIVATE | 0x4000, file.number)  # MAP_NORESERVE
            return True
    if not os.path.isfile(mapping.path):
        return False
    with open(mapping.path, "rb") as opened:
        _map(mapping, mmap.MAP_PRIVATE | 0x4000, opened.fileno())
    return True


def _map(mapping: _Mapping, flags: int, descriptor: int) -> None:
    function = linux.libc.mmap
    function.restype, function.argtypes = ctypes.c_long, [ctypes.c_long] * 6
    place = (mapping.start, mapping.size, mapping.protection, flags | _FIXED)
    if function(*place, descriptor, mapping.offset) != mapping.start:
        raise OSError(ctypes.get_errno(), f"{mapping.path} could not be made private")


def _is_shells_own(file: _File) -> bool:
    return os.path.basename(file.path).startswith("history.sqlite")


def _is_users_database(file: _File) -> bool:
    if not file.flags or _is_shells_own(file) or not stat.S_ISREG(file.status.st_mode):
        return False
    return os.pread(file.number, 15, 0) in (b"SQLite format 3", b"")


def _journal_in_memory() -> None:
    """SQLite makes its journal by path, and refuses to once the file there is another one."""
    sqlite: Any = sys.modules.get("sqlite3")
    if sqlite is None:
        return
    gc.unfreeze()
    # Connections refer to their class, and looking for that writes to no object's memory.
    kinds = (sqlite.Connection, *sqlite.Connection.__subclasses__())
    objects = gc.get_referrers(*kinds) if sys.version_info >= (3, 10) else _named_values()
    gc.freeze()
    _connections[:] = [found for found in objects if issubclass(type(found), sqlite.Connection)]


def _named_values() -> list[Any]:
    return list(vars(sys.modules["__main__"]).values())


_connections: list[Any] = []


def restore(held: Inherited, view: View, largest: int) -> None:
    """In the jail: open each file again in the private view, where it may be written."""
    view.connections = held.connections
    copies: dict[tuple[int, int], str] = {}
    for file in held.files:
        identity = (file.status.st_dev, file.status.st_ino)
        try:
            if _is_shells_own(file):
                raise PermissionError
            if identity not in copies:
                copies[identity] = _private_path(file, view, largest, held)
            flags = os.O_RDONLY if file.path in view.read_only else file.flags
            own = os.open(copies[identity], flags)
            if stat.S_ISREG(file.status.st_mode):
                os.lseek(own, file.offset, os.SEEK_SET)
        except OSError:
            # The old descriptor is a way to the real disk, around the read-only mounts.
            own = os.open(os.devnull, os.O_RDONLY)
        _replace(file.number, own)
        os.close(own)
        if file.flags:
            view.settle(file.path)
    for mapping in held.mappings:
        for file in held.files:
            if file.path == mapping.path and file.flags and file.path not in view.read_only:
                with contextlib.suppress(OSError):
                    _map(mapping, mmap.MAP_SHARED, file.number)
                break
    for connection in _connections:
        with contextlib.suppress(Exception):
            _keep_journal_private(connection)


def _keep_journal_private(connection: Any) -> None:
    for _, name, path in connection.execute("PRAGMA database_list").fetchall():
        pragma = 'PRAGMA "{}".journal_mode'.format(name.replace('"', '""'))
        is_ours = os.path.basename(path) == "history.sqlite"
        if path and not is_ours and connection.execute(pragma).fetchone()[0] != "wal":
            connection.execute(f"{pragma}=MEMORY").fetchall()


def _private_path(file: _File, view: View, largest: int, held: Inherited) -> str:
    path = view.path(file.path)
    if not stat.S_ISREG(file.status.st_mode):
        return path
    hidden = any((file.path + "/").startswith(secret + "/") for secret in view.hidden)
    named = file.status.st_nlink > 0 and os.path.exists(path) and not hidden
    written = any(other.flags for other in held.files if other.path == file.path)
    if named and not written:
        return path
    if file.status.st_size > largest:
        view.read_only.append(file.path)
        return path
    if named and view.writable(file.path) and not view.copied:
        with contextlib.suppress(OSError):
            os.close(os.open(path, os.O_WRONLY))
            return path
    if named and view.copied and view.writable(file.path) and os.path.realpath(path) == path:
        return path
    descriptor, path = tempfile.mkstemp(dir=view.private)
    with open(descriptor, "wb") as copy:
        while data := os.pread(file.number, 2**20, copy.tell()):
            copy.write(data)
    return path
