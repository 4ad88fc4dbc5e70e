# Makes this directory the project of the placeholders target.
