resources: [../base]
namespace: shop
namePrefix: eu-
nameSuffix: -v2
