FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --features nats --path . --root /out && mkdir /out/state

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/bin/hypermon /usr/local/bin/hypermon
# A new volume takes its owner from this folder, which lets the daemon write to it.
COPY --from=build --chown=65532:65532 /out/state /var/lib/hypermon
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/hypermon"]
CMD ["--help"]
