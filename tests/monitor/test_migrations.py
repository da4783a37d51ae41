import json
from unittest.mock import patch

from alembic.command import upgrade
from sqlalchemy import select, text

from shaftwatch_services.monitor import rollups, tables
from shaftwatch_services.runtime.database import Database

MONITOR = "shaftwatch_services.monitor"


def test_results_from_before_compression_keep_their_exact_text_and_get_rolled_up(database_url):
    database, fields = Database(database_url), {"status": "healthy", "unit": "µm"}
    with patch("alembic.command.upgrade", lambda config, _: upgrade(config, "0002")):
        database.migrate(MONITOR)
    texts = [
        json.dumps(fields | {"channels": [{"name": "x", "rms": n}]}, ensure_ascii=False)
        for n in range(1200)
    ]
    with database.write() as connection:
        connection.execute(text("INSERT INTO monitor_batches VALUES (:b, :b, :b)"), {"b": b"\0"})
        connection.execute(
            text("INSERT INTO monitor_results VALUES (:id, 'a', :n, :b, 0, :text)"),
            [{"id": f"{n:04}", "n": n, "b": b"\0", "text": each} for n, each in enumerate(texts)],
        )
    database.migrate(MONITOR)
    with patch("time.sleep"):
        for _ in range(3):
            rollups.catch_up(database)
    with database.read() as connection:
        assert (
            connection.scalars(select(tables.results.c.result).order_by(tables.results.c.id)).all()
            == texts
        )
        assert connection.scalar(select(tables.batches.c.newest_us)) == 1199
        [day] = connection.scalars(select(tables.rollups.c.rollup).filter_by(span_s=86400))
    assert json.loads(day)["levels"] == {"rms:x": ["µm", 0, 1199 * 600, 1199, 1200]}
