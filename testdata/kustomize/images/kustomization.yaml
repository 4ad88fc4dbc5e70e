resources: [../base]
replicas:
  - {name: web, count: 7}
  - {name: db, count: 0}
images:
  - {name: web, newName: shop/web, newTag: "2"}
  - {name: "mirror.example:5000/proxy", newTag: edge}
  - {name: db, digest: "sha256:fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210"}
