replicas: 1
sizes: {small: 1, large: 1000000}
