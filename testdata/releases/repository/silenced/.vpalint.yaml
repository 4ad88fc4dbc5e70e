rules: {target-not-found: "off"}
