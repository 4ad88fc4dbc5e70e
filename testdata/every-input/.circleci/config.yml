version: 2.1
jobs:
  deploy:
    steps:
      - run: helm upgrade --install circle ./chart --set mode=Auto
