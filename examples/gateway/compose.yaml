name: drawbar-gateway

networks:
  inside: # the agent's only network, which leads nowhere but to the gateway
    internal: true
    driver_opts:
      com.docker.network.bridge.gateway_mode_ipv4: isolated # nor to the host; needs Docker 28
  outside: {}

volumes:
  state: {} # the CA's key and the record: never give this to the agent
  client: {} # the CA's certificate, the proxy's token and the decoys

services:
  gateway:
    build: { context: ../.., dockerfile: examples/gateway/Dockerfile, target: gateway }
    command: [start-gateway, /client]
    environment:
      DRAWBAR_HOME: /state
      # The real credentials. The agent gets a decoy for each one that is set.
      ANTHROPIC_API_KEY:
      GITHUB_TOKEN:
    volumes: [state:/state, client:/client, ./config.toml:/state/config.toml:ro]
    networks:
      inside: {}
      outside: { aliases: [gateway-outside] }
    ports: ["127.0.0.1:9464:9464"]
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/gateway-outside/9464"]
      interval: 2s
      start_period: 30s
    depends_on: [collector]
    stop_grace_period: 20s
    cap_drop: [ALL]

  agent:
    build: { context: ../.., dockerfile: examples/gateway/Dockerfile, target: agent }
    entrypoint: [sh, -c, '. /client/env.sh && exec "$$@"', sh]
    command: [claude]
    user: ${AGENT_USER:-1000:1000}
    working_dir: /project
    volumes: ["${PROJECT:?set PROJECT to the folder that the agent works on}:/project", client:/client:ro]
    networks: [inside]
    depends_on:
      gateway: { condition: service_healthy }
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

  collector:
    image: otel/opentelemetry-collector:0.165.0
    volumes: [./collector.yaml:/etc/otelcol/config.yaml:ro]
    networks: [outside]
