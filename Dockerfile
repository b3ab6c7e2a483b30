FROM golang:1.26.8-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN make build VERSION="$VERSION"

FROM debian:13.1-slim
# Postgres is for pg_dump, and for a container that has no --database-url.
RUN mkdir -p /etc/postgresql-common/createcluster.d \
 && echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.d/wardroom.conf \
 && apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl git postgresql-17 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home wardroom \
 && install -d -o wardroom -g wardroom -m 700 /data
COPY --from=build /src/bin/wardroom /usr/local/bin/wardroom
USER 10001
ENV WARDROOM_DATA=/data WARDROOM_ADDR=0.0.0.0:9030
VOLUME /data
EXPOSE 9030
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["curl", "-fsS", "http://127.0.0.1:9030/readyz"]
ENTRYPOINT ["wardroom"]
CMD ["serve"]
