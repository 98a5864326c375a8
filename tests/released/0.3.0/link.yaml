radio: {profile: model}
spectrum: {channels: [905 MHz, 910 MHz]}
scenario: {snr_db: 18, primaries: [{p01: 0.3, p11: 0.9}, {p01: 0.6, p11: 0.6}]}
