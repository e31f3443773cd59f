"""The blueprints for Home Assistant that come with Kinfolk."""

from pathlib import Path

BLUEPRINTS = Path(__file__).parent.with_name("blueprints")


def blueprints() -> dict[str, str]:
    """Return each one's text by its place among Home Assistant's blueprints for automations."""
    files = sorted(BLUEPRINTS.glob("*.yaml"))
    return {f"kinfolk/{file.name}": file.read_text(encoding="utf-8") for file in files}
