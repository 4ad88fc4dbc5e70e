mode = "Auto"
