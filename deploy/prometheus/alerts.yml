# No rule fires because frames have stopped after a period_end or a match_end.
# Where a rule looks back over a window, `for` is longer than the window, so one hiccup pages nobody.
groups:
  - name: pitchpulse
    rules:
      - alert: PitchpulseSlow
        expr: |
          1 - sum by (instance) (rate(pitchpulse_worker_latency_seconds_bucket{le="0.04"}[10s]))
            / sum by (instance) (rate(pitchpulse_worker_latency_seconds_count[10s])) > 0.05
        for: 16s
        labels: {severity: page}
        annotations:
          summary: Over 5% of the values from {{ $labels.instance }} miss the 40 ms frame budget
          runbook: docs/operations.md#pitchpulseslow

      - alert: PitchpulseStalled
        # Measured from the scrape, so that a slow scrape is not taken for a silent match.
        expr: |
          min by (match) (
            timestamp(pitchpulse_worker_match_last_heard_timestamp_seconds)
            - pitchpulse_worker_match_last_heard_timestamp_seconds
          ) > 5
        for: 4s
        labels: {severity: page}
        annotations:
          summary: Match {{ $labels.match }} is in play, and its frames have stopped
          runbook: docs/operations.md#pitchpulsestalled

      - alert: PitchpulseRejecting
        expr: sum by (cause) (increase(pitchpulse_worker_rejects_total[10s])) > 0
        for: 16s
        labels: {severity: page}
        annotations:
          summary: Frames keep being rejected, with the cause {{ $labels.cause }}
          runbook: docs/operations.md#pitchpulserejecting

      - alert: PitchpulseBadFeed
        expr: |
          sum by (status) (
            increase(pitchpulse_worker_frames_total{status=~"frozen|bad_frame_rate|split"}[6s])
          ) > 0
        for: 8s
        labels: {severity: page}
        annotations:
          summary: Frames come in, but have no value because of the status {{ $labels.status }}
          runbook: docs/operations.md#pitchpulsebadfeed

      - alert: PitchpulseUnsureDirection
        # A broadcast view can take half a minute to show which way the teams play.
        expr: sum(increase(pitchpulse_worker_frames_total{status="unsure_direction"}[10s])) > 0
        for: 40s
        labels: {severity: page}
        annotations:
          summary: A match has no value, as its direction of play cannot be told
          runbook: docs/operations.md#pitchpulseunsuredirection

      - alert: PitchpulseFlagIgnored
        expr: sum by (cause) (increase(pitchpulse_worker_doubts_total[1m])) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Part of the frames keeps being ignored, with the cause {{ $labels.cause }}
          runbook: docs/operations.md#pitchpulseflagignored

      - alert: PitchpulseSenderDropping
        expr: |
          increase(pitchpulse_replay_dropped_frames_total[1m]) > 0
            or increase(pitchpulse_ingest_dropped_frames_total[1m]) > 0
        labels: {severity: page}
        annotations:
          summary: The sender {{ $labels.instance }} has no room left for frames that Kafka cannot take
          runbook: docs/operations.md#pitchpulsesenderdropping

      - alert: PitchpulseSourceSilent
        expr: pitchpulse_ingest_silent_seconds > 5 and pitchpulse_ingest_playing == 1
        labels: {severity: page}
        annotations:
          summary: The provider's feed into {{ $labels.instance }} has stopped in the middle of a period
          runbook: docs/operations.md#pitchpulsesourcesilent

      - alert: PitchpulseSourceUnreachable
        expr: pitchpulse_ingest_connected == 0
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its provider"
          runbook: docs/operations.md#pitchpulsesourceunreachable

      - alert: PitchpulseLagging
        # 25 messages for each match is a second of play.
        expr: |
          sum by (instance) (pitchpulse_worker_lag_messages)
            > 25 * clamp_min(sum by (instance) (pitchpulse_worker_live_matches), 1)
        for: 6s
        labels: {severity: page}
        annotations:
          summary: Worker {{ $labels.instance }} is over a second behind the play
          runbook: docs/operations.md#pitchpulselagging

      - alert: PitchpulseDown
        expr: absent(pitchpulse_worker_ready == 1)
        for: 6s
        labels: {severity: page}
        annotations:
          summary: No worker is ready
          runbook: docs/operations.md#pitchpulsedown

      - alert: PitchpulseWorkerDown
        expr: up{job="pitchpulse-worker"} == 0 or pitchpulse_worker_ready == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Worker {{ $labels.instance }} is not working
          runbook: docs/operations.md#pitchpulseworkerdown

      - alert: PitchpulseFeedDown
        expr: absent(pitchpulse_feed_kafka_connected == 1)
        for: 6s
        labels: {severity: page}
        annotations:
          summary: No feed is reading Kafka, so no graphic has values
          runbook: docs/operations.md#pitchpulsefeeddown

      - alert: PitchpulseFeedLate
        expr: sum by (instance) (increase(pitchpulse_feed_valuations_total{outcome="late"}[10s])) > 0
        for: 16s
        labels: {severity: page}
        annotations:
          summary: Values reach the feed {{ $labels.instance }} too late to air
          runbook: docs/operations.md#pitchpulsefeedlate

      - alert: PitchpulseFramesLost
        # Not increase(): a worker finds the loss as it starts, so the first scrape already has it.
        expr: |
          pitchpulse_worker_lost_messages_total > 0
            unless pitchpulse_worker_lost_messages_total == pitchpulse_worker_lost_messages_total offset 10m
        labels: {severity: warning}
        annotations:
          summary: Kafka deleted frames before they were valued
          runbook: docs/operations.md#pitchpulseframeslost

      - alert: PitchpulseMatchSplit
        expr: |
          pitchpulse_worker_split_matches_total > 0
            unless pitchpulse_worker_split_matches_total == pitchpulse_worker_split_matches_total offset 10m
        labels: {severity: page}
        annotations:
          summary: A match is on two partitions, so it has no values
          runbook: docs/operations.md#pitchpulsematchsplit

      - alert: PitchpulseCheckpointOld
        expr: pitchpulse_worker_checkpoint_age_seconds > 30
        for: 10s
        labels: {severity: warning}
        annotations:
          summary: Worker {{ $labels.instance }} cannot save its state
          runbook: docs/operations.md#pitchpulsecheckpointold
