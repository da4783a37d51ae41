import io
import json
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from shaftwatch.errors import InputError
from shaftwatch_services.cloud.tables import models
from shaftwatch_services.monitor.tables import orders
from shaftwatch_services.runtime.backup.layout import MANIFEST
from shaftwatch_services.runtime.backup.restoring import restore_backup
from shaftwatch_services.runtime.backup.writing import write_backup
from shaftwatch_services.runtime.database import open_database
from shaftwatch_services.runtime.provision import DATABASE_OWNERS, provision
from shaftwatch_services.runtime.settings import Settings

ORDER = {"scid": "pump", "subject": "é\t\n\\", "repeat_until": 0}
MODEL = {"name": "m", "version": 1, "hash": "h", "created_at": 0.1, "manifest": "{}"}


def stored(folder, **settings):
    provision(settings := Settings(data_dir=folder, **settings))
    databases = {service: open_database(settings, service) for service in DATABASE_OWNERS}
    databases["monitor"].migrate("shaftwatch_services.runtime.directory")
    with databases["monitor"].write() as connection:
        connection.execute(orders.insert(), ORDER)
    with databases["cloud"].write() as connection:
        connection.execute(models.insert(), MODEL | {"bundle": bytes(range(256)) * 5000})
    for database in databases.values():
        database.close()
    return settings


def backup_of(settings):
    write_backup(settings, file := io.BytesIO(), None)
    return file.getvalue()


def restore(data, folder, set_aside=False, **settings):
    return restore_backup(Settings(data_dir=folder, **settings), io.BytesIO(data), set_aside)


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {str(p.relative_to(folder)): p.read_bytes() for p in paths if p.name != ".lock"}


def changed(data, extra=(), **manifest):
    with ZipFile(io.BytesIO(data)) as old, ZipFile(file := io.BytesIO(), "w") as new:
        for name in (name for name in old.namelist() if name != MANIFEST):
            new.writestr(name, old.read(name))
        for name in extra:
            new.writestr(name, "foreign")
        new.writestr(MANIFEST, json.dumps(json.loads(old.read(MANIFEST)) | manifest))
    return file.getvalue()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return backup_of(stored(tmp_path_factory.mktemp("saved")))


def test_any_file_and_any_open_database_in_a_services_folder_comes_back_private(tmp_path):
    settings = stored(tmp_path / "old")
    (shards := settings.folder("edge") / "shards").mkdir()
    (settings.folder("broker") / "conf.d").mkdir()
    (keys := settings.folder("client") / "keys").mkdir(parents=True)
    (tmp_path / "elsewhere").write_text("secret")
    (keys / "pümpe.pem").symlink_to(tmp_path / "elsewhere")
    with closing(sqlite3.connect(shards / "1")) as shard:
        # The first row is only in the write-ahead log, and the second is not committed.
        shard.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t(n); INSERT INTO t VALUES(1)")
        shard.execute("INSERT INTO t VALUES (2)")
        restore(backup_of(settings), new := tmp_path / "new")
    assert {path.stat().st_mode & 0o777 for path in new.rglob("*")} == {0o600, 0o700}
    with closing(sqlite3.connect(new / "edge/shards/1")) as shard:
        assert shard.execute("SELECT n FROM t").fetchall() == [(1,)]
    assert (new / "broker/conf.d").is_dir()
    plain = {n: d for n, d in files_in(settings.data_dir).items() if not d.startswith(b"SQLite")}
    assert plain.items() <= files_in(new).items() and "client/keys/pümpe.pem" in plain


def test_data_in_the_way_is_refused_or_set_aside_whole(saved, tmp_path):
    stored(tmp_path)
    before = files_in(tmp_path)
    with pytest.raises(InputError, match="already holds data"):
        restore(saved, tmp_path)
    assert files_in(tmp_path) == before
    aside = restore(saved, tmp_path, set_aside=True).set_aside
    after = files_in(tmp_path)
    assert {name: after[name.replace("/", f"/.{aside}/", 1)] for name in before} == before
    assert after["edge/key.pem"] == ZipFile(io.BytesIO(saved)).read("files/edge/key.pem")
    assert aside not in str(ZipFile(io.BytesIO(backup_of(Settings(data_dir=tmp_path)))).namelist())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"extra": ["files/edge/../../escaped"]}, "outside its services' folders"),
        ({"extra": ["files/../escaped"]}, "outside its services' folders"),
        ({"extra": ["files/edge//escaped"]}, "outside its services' folders"),
        ({"extra": ["/escaped"]}, "outside its services' folders"),
        ({"folders": [".."]}, "a folder that no stack has"),
        ({"version": "99.0", "folders": 7}, "Shaftwatch 99.0 wrote it"),
        ({"created_at": None}, "cannot be read"),
    ],
)
def test_a_foreign_backup_is_refused_before_anything_is_written(saved, tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        restore(changed(saved, **change), tmp_path / "data")
    assert list(tmp_path.iterdir()) == []


def test_a_zip_of_something_else_is_named_as_such(tmp_path):
    ZipFile(file := io.BytesIO(), "w").close()
    with pytest.raises(InputError, match="not one that `shaftwatch backup` wrote"):
        restore(file.getvalue(), tmp_path)


@given(place=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_a_damaged_backup_restores_whole_or_not_at_all(saved, tmp_path_factory, place, cut):
    at, folder = int(place * len(saved)), tmp_path_factory.mktemp("target")
    try:
        restore(saved[:at] + (b"" if cut else bytes([saved[at] ^ 4]) + saved[at + 1 :]), folder)
    except InputError, OSError:
        assert files_in(folder) == {}
    else:
        archive = ZipFile(io.BytesIO(saved))
        names = (name for name in archive.namelist() if name[:6] == "files/" and name[-1] != "/")
        assert files_in(folder) == {name[6:]: archive.read(name) for name in names}


def test_postgresql_comes_back_with_its_rows_and_numbers_and_loses_nothing(tmp_path, postgres):
    old = stored(tmp_path / "old", database_url=postgres())
    data, url = backup_of(old), postgres()
    with pytest.raises(InputError, match="holds no database"):
        backup_of(Settings(data_dir=old.data_dir))
    with pytest.raises(InputError, match="on PostgreSQL: set SHAFTWATCH_DATABASE_URL"):
        restore(data, tmp_path / "new")
    dumps = json.loads(ZipFile(io.BytesIO(data)).read(MANIFEST))["postgres"]
    dumps["registry"]["revisions"]["shaftwatch_services.registry"] = "9999"
    with pytest.raises(InputError, match="newer Shaftwatch"):
        restore(changed(data, postgres=dumps), tmp_path / "new", database_url=url)

    restore(data, tmp_path / "new", database_url=url)
    running = open_database(Settings(database_url=url), "monitor")
    with running.write() as connection:
        connection.execute(orders.insert(), ORDER | {"subject": "later"})
        rows = connection.execute(select(orders.c.id, orders.c.subject).order_by("id")).all()
        assert rows == [(1, ORDER["subject"]), (2, "later")]
        assert connection.scalar(select(models.c.bundle)) == bytes(range(256)) * 5000
    with pytest.raises(InputError, match="services are using the database"):
        restore(data, tmp_path / "other", set_aside=True, database_url=url)
    running.close()
    with pytest.raises(InputError, match="database already holds data"):
        restore(data, tmp_path / "other", database_url=url)
    aside = restore(data, tmp_path / "other", set_aside=True, database_url=url).set_aside
    with psycopg.connect(url) as connection:
        for schema, count in {"public": 1, aside: 2}.items():
            assert len(connection.execute(f"TABLE {schema}.monitor_orders").fetchall()) == count
