apiVersion: v2
name: queue
version: 2.1.0
