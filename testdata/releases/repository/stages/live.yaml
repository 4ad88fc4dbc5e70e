hpa: {min: 9}
