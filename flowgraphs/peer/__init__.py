"""One node of a link whose other end is another program: on real radios, or a shared air."""
