# promtool test rules deploy/prometheus/alerts_test.yml
# Each test asks which alerts are firing, so it also shows that no other does. Samples are 2 s apart.
rule_files: [alerts.yml]
evaluation_interval: 2s

tests:
  - name: quiet in play, at half time (from 60 s), in the second half (from 960 s) and at full time (from 1020 s)
    interval: 2s
    input_series:
      - &worker_ready
        series: pitchpulse_worker_ready{instance="w", job="pitchpulse-worker"}
        values: 1x600
      - &feed_connected
        series: pitchpulse_feed_kafka_connected{instance="f", job="pitchpulse-feed"}
        values: 1x600
      - series: up{instance="w", job="pitchpulse-worker"}
        values: 1x600
      - series: pitchpulse_worker_latency_seconds_bucket{instance="w", job="pitchpulse-worker", le="0.04"}
        values: 0+50x30 1500x449 1550+50x29 3000x90
      - series: pitchpulse_worker_latency_seconds_count{instance="w", job="pitchpulse-worker"}
        values: 0+50x30 1500x449 1550+50x29 3000x90
      - series: pitchpulse_worker_match_last_heard_timestamp_seconds{instance="w", job="pitchpulse-worker", match="m1"}
        values: 0+2x29 stale _x449 960+2x29 stale
      - series: pitchpulse_worker_live_matches{instance="w", job="pitchpulse-worker"}
        values: 1x29 0x449 1x29 0x90
      - series: pitchpulse_worker_lag_messages{instance="w", job="pitchpulse-worker", partition="0"}
        values: 1x29 0x449 1x29 0x90
      - series: pitchpulse_worker_rejects_total{instance="w", job="pitchpulse-worker", cause="schema"}
        values: 3x600
      - series: pitchpulse_worker_checkpoint_age_seconds{instance="w", job="pitchpulse-worker"}
        values: 2x29 0x449 2x29 0x90
      - series: pitchpulse_worker_lost_messages_total{instance="w", job="pitchpulse-worker"}
        values: 0x600
      - series: pitchpulse_worker_split_matches_total{instance="w", job="pitchpulse-worker"}
        values: 0x600
      - series: pitchpulse_feed_valuations_total{instance="f", job="pitchpulse-feed", outcome="late"}
        values: 7x600
    promql_expr_test:
      - expr: count_over_time(ALERTS[20m])  # Not even pending, at any moment.
        eval_time: 20m
        exp_samples: []
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: slow, but not for one hiccup
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_worker_latency_seconds_bucket{instance="w", job="pitchpulse-worker", le="0.04"}
        values: 0+50x9 450+50x20 1490+40x30
      - series: pitchpulse_worker_latency_seconds_count{instance="w", job="pitchpulse-worker"}
        values: 0+50x61
    promql_expr_test:
      - expr: *firing
        eval_time: 30s
        exp_samples: []
      - expr: *firing
        eval_time: 38s
        exp_samples: []
      - expr: *firing
        eval_time: 90s
        exp_samples:
          - {labels: '{alertname="PitchpulseSlow"}', value: 1}

  - name: "stalled: frames stop at 20 s with no period_end"
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_worker_match_last_heard_timestamp_seconds{instance="w", job="pitchpulse-worker", match="m1"}
        values: 0+2x10 20x30
    promql_expr_test:
      - expr: *firing
        eval_time: 24s
        exp_samples: []
      - expr: *firing
        eval_time: 30s
        exp_samples:
          - {labels: '{alertname="PitchpulseStalled"}', value: 1}

  - name: not stalled while another worker hears the match
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_worker_match_last_heard_timestamp_seconds{instance="w", job="pitchpulse-worker", match="m1"}
        values: 0x30
      - series: pitchpulse_worker_match_last_heard_timestamp_seconds{instance="twin", match="m1"}
        values: 0+2x30
    promql_expr_test:
      - expr: *firing
        eval_time: 60s
        exp_samples: []

  - name: rejecting, but not for one bad frame
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_worker_rejects_total{instance="w", job="pitchpulse-worker", cause="units"}
        values: 0x9 1x20 2+1x30
    promql_expr_test:
      - expr: *firing
        eval_time: 28s
        exp_samples: []
      - expr: *firing
        eval_time: 38s
        exp_samples: []
      - expr: *firing
        eval_time: 80s
        exp_samples:
          - {labels: '{alertname="PitchpulseRejecting"}', value: 1}

  - name: lagging by over a second of play, however many matches there are
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_worker_live_matches{instance="w", job="pitchpulse-worker"}
        values: 100x30
      - series: pitchpulse_worker_lag_messages{instance="w", job="pitchpulse-worker", partition="0"}
        values: 500x14 3000x15
    promql_expr_test:
      - expr: *firing
        eval_time: 28s
        exp_samples: []
      - expr: *firing
        eval_time: 36s
        exp_samples:
          - {labels: '{alertname="PitchpulseLagging"}', value: 1}

  - name: "down: the only worker vanishes"
    interval: 2s
    input_series:
      - *feed_connected
      - series: pitchpulse_worker_ready{instance="w", job="pitchpulse-worker"}
        values: 1x9 stale
    promql_expr_test:
      - expr: *firing
        eval_time: 18s
        exp_samples: []
      - expr: *firing
        eval_time: 26s
        exp_samples:
          - {labels: '{alertname="PitchpulseDown"}', value: 1}

  - name: one worker of two does not answer
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: up{instance="other", job="pitchpulse-worker"}
        values: 0x60
    promql_expr_test:
      - expr: *firing
        eval_time: 30s
        exp_samples: []
      - expr: *firing
        eval_time: 60s
        exp_samples:
          - {labels: '{alertname="PitchpulseWorkerDown"}', value: 1}

  - name: the feed loses Kafka
    interval: 2s
    input_series:
      - *worker_ready
      - series: pitchpulse_feed_kafka_connected{instance="f", job="pitchpulse-feed"}
        values: 1x9 0x20
    promql_expr_test:
      - expr: *firing
        eval_time: 18s
        exp_samples: []
      - expr: *firing
        eval_time: 26s
        exp_samples:
          - {labels: '{alertname="PitchpulseFeedDown"}', value: 1}

  - name: values reach the feed late
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_feed_valuations_total{instance="f", job="pitchpulse-feed", outcome="late"}
        values: 0+50x30
    promql_expr_test:
      - expr: *firing
        eval_time: 20s
        exp_samples:
          - {labels: '{alertname="PitchpulseFeedLate"}', value: 1}

  - name: frames were lost before the first scrape
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_worker_lost_messages_total{instance="w", job="pitchpulse-worker"}
        values: 900x600
    promql_expr_test:
      - expr: *firing
        eval_time: 2s
        exp_samples:
          - {labels: '{alertname="PitchpulseFramesLost"}', value: 1}
      - expr: *firing
        eval_time: 11m
        exp_samples: []

  - name: a match is split
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_worker_split_matches_total{instance="w", job="pitchpulse-worker"}
        values: 0x9 1x590
    promql_expr_test:
      - expr: *firing
        eval_time: 18s
        exp_samples: []
      - expr: *firing
        eval_time: 22s
        exp_samples:
          - {labels: '{alertname="PitchpulseMatchSplit"}', value: 1}
      - expr: *firing
        eval_time: 11m
        exp_samples: []

  - name: checkpoints fail
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_worker_checkpoint_age_seconds{instance="w", job="pitchpulse-worker"}
        values: 0+2x30
    promql_expr_test:
      - expr: *firing
        eval_time: 30s
        exp_samples: []
      - expr: *firing
        eval_time: 44s
        exp_samples:
          - {labels: '{alertname="PitchpulseCheckpointOld"}', value: 1}

  - name: a feed freezes for a moment, and from 60 s for good
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_worker_frames_total{instance="w", job="pitchpulse-worker", status="frozen"}
        values: 0x5 20x23 20+50x30
    promql_expr_test:
      - expr: *firing
        eval_time: 22s
        exp_samples: []
      - expr: *firing
        eval_time: 74s
        exp_samples:
          - {labels: '{alertname="PitchpulseBadFeed"}', value: 1}

  - name: the direction stays unsure
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_worker_frames_total{instance="w", job="pitchpulse-worker", status="unsure_direction"}
        values: 0+50x40
    promql_expr_test:
      - expr: *firing
        eval_time: 30s
        exp_samples: []
      - expr: *firing
        eval_time: 50s
        exp_samples:
          - {labels: '{alertname="PitchpulseUnsureDirection"}', value: 1}

  - name: the possession flag names neither team
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_worker_doubts_total{instance="w", job="pitchpulse-worker", cause="unknown_team"}
        values: 0+50x100
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples: []
      - expr: *firing
        eval_time: 130s
        exp_samples:
          - {labels: '{alertname="PitchpulseFlagIgnored"}', value: 1}

  - name: a live sender runs out of room
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_replay_dropped_frames_total{instance="r", job="pitchpulse-replay"}
        values: 0x10 50+50x10
    promql_expr_test:
      - expr: *firing
        eval_time: 10s
        exp_samples: []
      - expr: *firing
        eval_time: 30s
        exp_samples:
          - {labels: '{alertname="PitchpulseSenderDropping"}', value: 1}

  - name: a provider is silent at half time (from 20 s), then in play (from 80 s), and then hangs up (from 100 s)
    interval: 2s
    input_series:
      - *worker_ready
      - *feed_connected
      - series: pitchpulse_ingest_silent_seconds{instance="i", job="pitchpulse-ingest"}
        values: 0x10 2+2x19 0x9 2+2x40
      - series: pitchpulse_ingest_playing{instance="i", job="pitchpulse-ingest"}
        values: 1x10 0x19 1x50
      - series: pitchpulse_ingest_connected{instance="i", job="pitchpulse-ingest"}
        values: 1x50 0x30
    promql_expr_test:
      - expr: *firing
        eval_time: 50s
        exp_samples: []
      - expr: *firing
        eval_time: 90s
        exp_samples:
          - {labels: '{alertname="PitchpulseSourceSilent"}', value: 1}
      - expr: *firing
        eval_time: 140s
        exp_samples:
          - {labels: '{alertname="PitchpulseSourceSilent"}', value: 1}
          - {labels: '{alertname="PitchpulseSourceUnreachable"}', value: 1}
