# yaml-language-server: $schema=../given/topic-schema.json
apiVersion: shop.example/v1
kind: Topic
metadata: {name: orders, namespace: shop}
spec: {depth: deep}
---
apiVersion: shop.example/v1
kind: Queue
metadata: {name: orders, namespace: shop}
spec: {depth: deep}
---
apiVersion: shop.example/v1
kind: Cache
metadata: {name: empty, namespace: shop}
spec: {size: 0}
---
apiVersion: shop.example/v1
kind: Cache
metadata: {name: large, namespace: shop}
spec: {size: 99}
