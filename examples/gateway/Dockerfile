FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -tags static -o /out/ ./cmd/...

FROM debian:stable-slim AS gateway
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /src/examples/gateway/start-gateway /usr/local/bin/
RUN useradd --uid 1000 --create-home drawbar && install -d -o drawbar /state /client
USER drawbar

# Put your own agent and tools here. The image needs nothing of Drawbar.
FROM node:22 AS agent
RUN npm install --global @anthropic-ai/claude-code
ENV HOME=/tmp DISABLE_AUTOUPDATER=1
