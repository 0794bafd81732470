receivers:
  otlp:
    protocols:
      http:
        endpoint: 0.0.0.0:4318

# Replace this with the exporter of your log store. Drawbar does not send an event again once it
# is accepted, so turn that exporter's sending_queue off or keep it on disk, and add no batch processor.
exporters:
  debug:
    verbosity: detailed

service:
  pipelines:
    logs:
      receivers: [otlp]
      exporters: [debug]
