deploy:
  script:
    - helm upgrade --install gitlab ./chart
      --set mode=Auto
