# The placeholders target supplies this file's text.
