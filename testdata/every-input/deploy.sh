#!/bin/sh
. ./names.sh
helm upgrade --install "$release" ./chart \
  --values - <<END
mode: Auto
END
