mode: Initial
