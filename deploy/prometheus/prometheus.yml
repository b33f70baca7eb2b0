# The names `worker`, `feed`, `replay` and `ingest` resolve to every instance, both in the Compose stack and in
# the Kubernetes namespace, so scaling needs no change here. The alerts rely on the job names.
global:
  scrape_interval: 2s
  scrape_timeout: 2s
  evaluation_interval: 2s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: pitchpulse-worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 9464, refresh_interval: 5s}
  - job_name: pitchpulse-feed
    dns_sd_configs:
      - {names: [feed], type: A, port: 8080, refresh_interval: 5s}
  - job_name: pitchpulse-replay
    dns_sd_configs:
      - {names: [replay], type: A, port: 9465, refresh_interval: 5s}
  - job_name: pitchpulse-ingest
    dns_sd_configs:
      - {names: [ingest], type: A, port: 9466, refresh_interval: 5s}

# To be paged, name an Alertmanager:
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["alertmanager:9093"]
