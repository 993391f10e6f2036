"""Readers of the tree: each gives a term one more meaning, such as a value or a text."""
