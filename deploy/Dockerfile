# From the top of the repository: docker build -f deploy/Dockerfile -t sayso .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X sayso/bot.version=$VERSION" -o /out/ ./cmd/...

# Not an empty image: scheduled jobs need a shell.
FROM debian:stable-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home sayso \
    && install -d -o sayso -g sayso -m 700 /var/lib/sayso
COPY --from=build /out/ /usr/local/bin/
USER 10001
ENV SAYSO_HOME=/var/lib/sayso
VOLUME /var/lib/sayso
HEALTHCHECK CMD ["sayso", "status"]
ENTRYPOINT ["sayso"]
CMD ["serve", "--no-terminal"]
