"""Captures that can hang. Each runs in a process that imports only its device library."""
