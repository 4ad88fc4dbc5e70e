version: "3"
tasks:
  deploy:
    cmds:
      - helm upgrade --install task ./chart --set mode=Auto
