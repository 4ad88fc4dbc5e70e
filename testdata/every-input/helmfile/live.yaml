mode: Auto
