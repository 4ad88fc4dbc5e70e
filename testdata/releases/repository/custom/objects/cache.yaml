apiVersion: shop.example/v1
kind: Cache
metadata: {name: pages}
spec: {size: large}
