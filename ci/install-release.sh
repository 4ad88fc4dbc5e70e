#!/usr/bin/env bash
# Puts the binary of a release into DIR, once its archive has the checksum that the release states.
#
#   ci/install-release.sh RELEASES_URL VERSION TARGET DIR
#
# It reads RELEASES_URL/vVERSION/SHA256SUMS. Exits 3 if there is no such release, or no archive for the target.
set -euo pipefail
[[ $# == 4 ]] || { echo 'usage: ci/install-release.sh RELEASES_URL VERSION TARGET DIR' >&2 && exit 2; }
url=${1%/}/v$2 name=vpalint-v$2-$3
directory=$(mkdir -p "$4" && cd "$4" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# leave STATUS MESSAGE
leave() {
  echo "vpalint: $2" >&2
  exit "$1"
}

# download FILE: prints the HTTP status
download() {
  curl --silent --show-error --location --retry 2 --max-time 120 --output "$1" --write-out '%{http_code}' "$url/$1" ||
    leave 1 "cannot download $url/$1"
}

status=$(download SHA256SUMS)
[[ $status != 404 ]] || leave 3 "there is no release at $url"
[[ $status == 200 ]] || leave 1 "$url/SHA256SUMS gave HTTP status $status"
grep -qE '^[0-9a-f]{64} ' SHA256SUMS || leave 1 "$url/SHA256SUMS holds no checksums"
stated=$(tr -d '*\r' <SHA256SUMS | awk -v file="$name.tar.gz" '$2 == file {print $1}')
[[ $stated ]] || leave 3 "the release has no $name.tar.gz"

status=$(download "$name.tar.gz")
[[ $status == 200 ]] || leave 1 "$url/$name.tar.gz gave HTTP status $status"
# macOS has no sha256sum.
found=$(openssl dgst -sha256 -r "$name.tar.gz")
[[ ${found%% *} == "$stated" ]] || leave 1 "$name.tar.gz has the checksum ${found%% *}, and the release states $stated"

tar -xzf "$name.tar.gz"
program=vpalint
[[ $3 != *-windows-* ]] || program=vpalint.exe
mv "$name/$program" "$directory"
echo "Installed $name."
