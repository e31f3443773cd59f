"""How a command knows that the daemon was started before an upgrade."""

API_REVISION = 4
"""Raise it when a command comes to need something that an older daemon does not give."""
REVISION_HEADER = "Kinfolk-Revision"
"""In the answer to a ping. A daemon that sends none has revision 0."""
