hpa: {min: 2, max: 5}
vpa: {enabled: false}
