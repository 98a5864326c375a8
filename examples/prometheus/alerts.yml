# Prometheus alerting rules for cogradio nodes: name this file under rule_files in prometheus.yml.
groups:
  - name: cogradio
    rules:
      - alert: CogradioThetaMinNotHeld
        # A link that sits on its floor dips below it by chance, hence the 0.02 and the 100 frames.
        expr: |
          sum without (outcome) (increase(cogradio_frames_total{outcome="ack"}[5m]))
            / (sum without (outcome) (increase(cogradio_frames_total{outcome!="fault"}[5m])) >= 100)
            < cogradio_theta_min - 0.02
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: PSR is {{ $value | humanizePercentage }}, below θ_min"

      - alert: CogradioPeerLost
        expr: cogradio_peer_linked == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not hear its peer"

      - alert: CogradioHostFaults
        # A fault that costs no frame, such as an overflow, counts against the slots.
        expr: |
          sum without (outcome) (rate(cogradio_frames_total{outcome="fault"}[5m]))
            / sum without (outcome) (rate(cogradio_frames_total[5m])) > 0.01
          or sum without (kind) (rate(cogradio_radio_faults_total[5m]))
            / rate(cogradio_slots_total[5m]) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: {{ $value | humanizePercentage }} host faults; is the sample rate too high?"

      - alert: CogradioStalled
        expr: rate(cogradio_slots_total[2m]) == 0 or up{job="cogradio"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} runs no slots: its daemon or its radio is down"

      - alert: CogradioLogDropped
        expr: increase(cogradio_log_dropped_lines_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write its run log; is the disk full?"
