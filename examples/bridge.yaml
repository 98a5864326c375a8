# The daemon for a flowgraph with a Daemon Bridge block, such as those in gnuradio/.
radio:
  profile: bridge
link:
  theta_min: 0.9
