# The release's image. Its context holds the static binaries, as amd64/vpalint and arm64/vpalint.
FROM alpine:3.22
# `vpalint fetch` has these programs do its work. --new-since also runs git, in a checkout that
# usually belongs to another user.
RUN apk add --no-cache curl git helm openssh-client && git config --system safe.directory '*'
ARG TARGETARCH
COPY $TARGETARCH/vpalint /usr/local/bin/vpalint
WORKDIR /work
ENTRYPOINT ["vpalint"]
CMD ["."]
