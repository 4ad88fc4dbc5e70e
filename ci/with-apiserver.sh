#!/usr/bin/env bash
# Runs a command against a throwaway kube-apiserver on loopback.
#
#   ci/with-apiserver.sh kubectl apply --dry-run=server -f manifest.yaml
#
# Needs etcd, kube-apiserver, kubectl and openssl on PATH. No CRD is installed and no webhook runs.
# The command gets KUBECONFIG, and APISERVER_URL, APISERVER_TOKEN and APISERVER_CA for other clients.
set -euo pipefail
port=${APISERVER_PORT:-26443}
work=$(mktemp -d)
pids=()
trap 'kill -9 "${pids[@]}" 2>/dev/null; wait 2>/dev/null; rm -rf "$work"' EXIT

store=http://127.0.0.1:$((port + 1))
peer=http://127.0.0.1:$((port + 2))
etcd --data-dir "$work/etcd" --listen-client-urls "$store" --advertise-client-urls "$store" \
  --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" \
  >"$work/etcd.log" 2>&1 &
pids+=($!)

APISERVER_TOKEN=$(openssl rand -hex 16)
export APISERVER_TOKEN APISERVER_URL=https://127.0.0.1:$port APISERVER_CA=$work/certs/apiserver.crt
echo "$APISERVER_TOKEN,admin,admin,system:masters" >"$work/tokens.csv"
openssl genrsa -out "$work/sa.key" 2048 2>/dev/null
kube-apiserver --etcd-servers "$store" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
  --secure-port "$port" --cert-dir "$work/certs" --endpoint-reconciler-type none --allow-privileged \
  --token-auth-file "$work/tokens.csv" --authorization-mode RBAC --service-cluster-ip-range 10.0.0.0/24 \
  --service-account-issuer local --service-account-key-file "$work/sa.key" \
  --service-account-signing-key-file "$work/sa.key" >"$work/apiserver.log" 2>&1 &
pids+=($!)

export KUBECONFIG=$work/kubeconfig KUBECACHEDIR=$work/cache
cat >"$KUBECONFIG" <<CONFIG
apiVersion: v1
kind: Config
clusters: [{name: local, cluster: {server: "$APISERVER_URL", certificate-authority: $APISERVER_CA}}]
users: [{name: local, user: {token: "$APISERVER_TOKEN"}}]
contexts: [{name: local, context: {cluster: local, user: local}}]
current-context: local
CONFIG

for _ in $(seq 60); do kubectl get --raw /readyz >/dev/null 2>&1 && break; sleep 1; done
kubectl get --raw /readyz >/dev/null || { tail "$work/apiserver.log" >&2; exit 1; }
"$@"
