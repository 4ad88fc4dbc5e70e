dropped: null
ports: [null, 8443]
scale: {ceiling: 20}
