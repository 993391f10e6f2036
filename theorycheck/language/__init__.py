"""The claim language: text in, a typed tree out. Nothing here evaluates or runs what it reads."""
