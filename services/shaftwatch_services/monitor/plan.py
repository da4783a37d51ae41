"""Which edge is meant to serve each site and line."""

from sqlalchemy import Connection, select

from shaftwatch_services.monitor.tables import assignments
from shaftwatch_services.runtime.directory.view import View
from shaftwatch_services.runtime.edge_names import edge_names

# In place of a line. No line has an empty name.
WHOLE_SITE = ""


class Plan:
    """A line goes by its own assignment, then by its site's, and else to the `default` edge."""

    def __init__(self, connection: Connection, view: View) -> None:
        self._view = view
        self.default = next((scid for scid in edge_names(view) if scid not in view.revoked), None)
        self.assigned: dict[tuple[str, str], str] = {
            (row.site, row.line): row.edge
            for row in connection.execute(select(assignments).order_by("site", "line"))
            if row.edge not in view.revoked
        }

    def edge_of(self, site: str, line: str) -> str | None:
        assigned = self.assigned
        return assigned.get((site, line)) or assigned.get((site, WHOLE_SITE)) or self.default

    def by_device(self) -> dict[str, str | None]:
        """Revoked devices too, since some edge has to count their frames."""
        return {scid: self.edge_of(p.site, p.line) for scid, p in self._view.profiles.items()}
