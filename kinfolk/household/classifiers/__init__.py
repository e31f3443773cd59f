"""Fitting the household's SVMs cheaply: in a short-lived process, and only what has changed."""
