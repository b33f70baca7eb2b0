# From the repository's root:  docker build -f deploy/Dockerfile -t pitchpulse:0.1.0 .
ARG BASE=python:3.14.8-slim-bookworm

FROM ${BASE} AS build
COPY . /source
RUN sh /source/deploy/install.sh /opt/pitchpulse

FROM ${BASE}
COPY --from=build /opt/pitchpulse /opt/pitchpulse
RUN useradd --uid 10001 --no-create-home pitchpulse \
    && install -d -o pitchpulse -g pitchpulse /var/lib/pitchpulse
USER 10001
# Inside a container, loopback cannot be reached. The feed then insists on PITCHPULSE_TOKEN.
ENV PITCHPULSE_HOST=0.0.0.0 \
    PITCHPULSE_METRICS_HOST=0.0.0.0 \
    PITCHPULSE_METRICS_PORT=9464 \
    PITCHPULSE_STATE=/var/lib/pitchpulse/feed.json \
    PITCHPULSE_LOG_JSON=true
EXPOSE 8080 9464
ENTRYPOINT ["/opt/pitchpulse/bin/start"]
CMD ["worker"]
