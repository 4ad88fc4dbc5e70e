environments:
  production:
    values:
      - environments/production/*
      - scale: {floor: 3}
