"""The published methods of recognising people, and Kinfolk's own, on one interface."""
