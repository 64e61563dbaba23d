# See "In a container" in docs/serving.md.

FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package forkdesk

FROM docker.io/library/debian:bookworm-slim
# Notices, sign-in and the model's download check their servers against these authorities.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin forkdesk \
    && install -d -m 700 -o forkdesk -g forkdesk /data
COPY --from=build /source/target/release/forkdesk /usr/local/bin/

USER 10001:10001
ENV FORKDESK_DATA=/data
VOLUME /data
WORKDIR /data
ENTRYPOINT ["forkdesk"]
# Loopback only, for use with the host's network. Whether any other network may carry tokens is for its owner to say.
CMD ["serve"]
