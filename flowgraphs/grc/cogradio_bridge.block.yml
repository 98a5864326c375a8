id: cogradio_bridge
label: Daemon Bridge
category: '[cogradio]'
flags: [python]

parameters:
- id: modem
  label: Modem
  dtype: enum
  default: own
  options: [own, 1x1, 1x2, 2x1, 2x2]
  option_labels: [Your own, OFDM 1x1, OFDM 1x2, OFDM 2x1, OFDM 2x2]
- id: methods
  label: Methods
  dtype: raw
  default: "[('bpsk', 1), ('qpsk', 2), ('16qam', 4)]"
  hide: ${ 'none' if modem == 'own' else 'all' }
- id: mtu
  label: Longest PDU
  dtype: int
  default: '1500'
  hide: ${ 'all' if modem == 'own' else 'none' }
- {id: timeout_s, label: Feedback Timeout (s), dtype: real, default: '0.5'}
- {id: max_wait_s, label: Longest Wait (s), dtype: real, default: '1.0', hide: part}
- {id: frame_ids, label: Frame IDs, dtype: int, default: '4096', hide: part}
- {id: self_paced, label: Self-paced, dtype: bool, default: 'False', hide: part}
- {id: frequency, label: Frequency (Hz), dtype: real, default: 915e6, hide: part}
- {id: sample_rate, label: Sample Rate, dtype: real, default: samp_rate, hide: part}
- {id: endpoint, label: Endpoint, category: Sockets, dtype: string, default: '', hide: part}
- {id: publish, label: Publish, category: Sockets, dtype: string, default: '', hide: part}
- {id: curve_keys, label: CURVE Keys, category: Sockets, dtype: string, default: '', hide: part}

inputs:
- {domain: message, id: in, optional: true}
- {domain: message, id: ack, optional: true}
- {domain: message, id: nack, optional: true}
- {domain: message, id: snr, optional: true}

outputs:
- {domain: message, id: out, optional: true}
- {domain: message, id: decision, optional: true}
- {domain: message, id: dropped, optional: true}

asserts:
- ${ modem != 'own' or 0 < len(methods) <= 256 }
- ${ modem == 'own' or (0 <= mtu < 8192 and frame_ids <= 4096) }
- ${ timeout_s > 0 and max_wait_s > 0 }
- ${ frame_ids > 0 and sample_rate > 0 }

templates:
  imports: |-
    from cogradio.flowgraphs.grc.bridge import Bridge
    from cogradio.flowgraphs.grc.methods import modem_methods
  make: |-
    Bridge(
    % if modem == 'own':
        ${methods},
    % else:
        modem_methods('${modem}', ${mtu}),
    % endif
        ${endpoint},
        timeout_s=${timeout_s},
        max_wait_s=${max_wait_s},
        frame_ids=${frame_ids},
        self_paced=${self_paced},
        frequency=${frequency},
        sample_rate=${sample_rate},
        publish=${publish},
        curve_keys=${curve_keys})

documentation: |-
  Lets a cogradio daemon choose each frame's method. Start the daemon with 'cogradio run CONFIG', where the config has 'radio: {profile: bridge}'. Without a daemon, nothing leaves out or decision.

  Methods: (name, bits per symbol) for each, from the sturdiest up, or (name, rate, order).
  Longest PDU: methods that cannot hold it are not offered.
  Feedback Timeout: after which a frame counts as lost.
  Longest Wait: for a decision, after which a frame leaves by dropped.
  Frame IDs: they count from 0 to one below this, so that they fit your header.
  Self-paced: decide unasked, whenever no frame awaits feedback.
  Frequency: the config's radio.frequency. The bridge tunes nothing.
  Endpoint: the config's radio.endpoint; if both are empty, a socket in your private folder.

  in: a PDU, or any other message to ask for one frame's decision.
  out: the PDU, with frame_id, method, index and power_db in its metadata.
  decision: that metadata alone.
  ack, nack: a PDU or a dictionary, with frame_id and optionally snr_db. Without an id, it is about the oldest frame. On ack, false or 'ack: false' is a NACK, so one port can carry both in order.
  snr: a number in dB, or a message with snr_db.

file_format: 1
