"""Connections to a study's database, and what their errors mean to a user."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from sweep.errors import SweepError

Query = Callable[[str], Iterable[Any]]  # SQL -> rows

_NETWORK = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "afs", "9p", "fuse.", "panfs", "wekafs")


@contextmanager
def explained(db: Path) -> Iterator[None]:
    """Turn SQLite's errors into their cause and the way on."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_NOTADB" or "no such" in str(error):
            problem = f"{db} is not a study ({error}). It has not been changed. Name another with --study."
        elif code.startswith("SQLITE_CORRUPT"):
            problem = f"{db} is damaged ({error}). Restore it from a copy, or try sqlite3's .recover on it."
        elif code == "SQLITE_FULL" or shutil.disk_usage(db.parent).free < 2**20:
            raise disk_full(db) from error
        elif code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            problem = f"cannot use {db}: it or its folder is read-only, or closed to you. Nothing was lost."
        elif code.startswith("SQLITE_BUSY"):
            problem = f"another program holds a write lock on {db}. Close it, then run this again."
        else:
            problem = f"cannot use {db}: {error}. Check the disk and its quota, then run this again."
        raise SweepError(problem) from error


def disk_full(db: Path) -> SweepError:
    return SweepError(
        f"the disk that holds {db} is full. Finished trials are safe: free some space, then run this again."
    )


def on_network(folder: Path) -> bool:
    import psutil

    folder = folder.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return mount is not None and mount.fstype.startswith(_NETWORK)


@contextmanager
def reading(source: Path | str) -> Iterator[Query]:
    """One consistent view of a database file or an SQLAlchemy URL, through which nothing is written."""
    if isinstance(source, str):
        with _reading_url(source) as query:
            yield query
        return
    if not source.is_file():
        raise SweepError(f"there is no study at {source}. Check the name, or start one with `sweep run`.")
    with explained(source), ExitStack() as stack:
        yield _snapshot(source.resolve(), stack).execute


def _snapshot(db: Path, stack: ExitStack) -> sqlite3.Connection:
    wal = db.with_name(db.name + "-wal")

    def connect(path: Path, mode: str) -> sqlite3.Connection:
        connection = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, timeout=30, isolation_level=None)
        stack.enter_context(closing(connection))
        connection.execute("PRAGMA query_only = ON")
        connection.execute("BEGIN")
        connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
        return connection

    try:
        # A read-only connection would leave behind the empty log that it makes; it never folds in a real one.
        return connect(db, "mode=ro" if wal.exists() else "mode=rw")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise
    # A write-ahead log needs an index file beside it, which a read-only or full disk cannot take.
    if not wal.exists() or wal.stat().st_size == 0:
        return connect(db, "immutable=1")
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    for path in (db, wal):
        shutil.copyfile(path, copy / path.name)
    return connect(copy / db.name, "mode=rw")


@contextmanager
def _reading_url(text: str) -> Iterator[Query]:
    import sqlalchemy

    try:
        url = sqlalchemy.make_url(text)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise SweepError(
            "that is not an SQLAlchemy URL. Write one like postgresql://user@host/name."
        ) from None
    if url.get_backend_name() == "sqlite":
        with reading(Path(url.database or "")) as query:
            yield query
        return
    try:
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
            yield connection.exec_driver_sql
    except (sqlalchemy.exc.SQLAlchemyError, ImportError) as error:
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        raise SweepError(
            f"cannot read a study at {url.set(query={})}: {cause}. "
            "Check the address, and that its driver is installed."
        ) from None
