autoscaling: {enabled: true, maxReplicas: 40}
tags: {stateful: true}
cache: {enabled: false}
podLabels: null
