charts: false
