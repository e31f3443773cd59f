"""Lets `python -m kinfolk` stand for the `kinfolk` command."""

from kinfolk.cli.main import main

main()
