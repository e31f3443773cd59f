"""The container's health check: whether the daemon answers. A restart cures no sensor or broker."""

import sys

from kinfolk.app.remote import Remote
from kinfolk.errors import KinfolkError
from kinfolk.home import Home

if __name__ == "__main__":
    try:
        Remote.require(Home.find()).close()
    except KinfolkError as error:
        sys.exit(error.plain)
