kept: null
dropped: soon
mode: Off
large: 2000000
scale: {ceiling: 5}
services:
  cart: {enabled: true, tier: front}
  search: {enabled: false}
