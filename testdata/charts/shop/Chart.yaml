apiVersion: v2
name: shop
version: 1.2.3
appVersion: "4.5"
dependencies:
  - {name: base, version: 1.x}
  - name: cache
    version: 2.x
    condition: cache.enabled
    import-values: [{child: sizes, parent: imported}]
  - {name: cache, version: 2.x, alias: sessions, tags: [stateful]}
