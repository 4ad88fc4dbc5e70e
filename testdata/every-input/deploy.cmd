@echo off
helm upgrade --install batch ./chart ^
  --set mode=Auto
