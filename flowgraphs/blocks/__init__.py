"""The radio process, and the GNU Radio flowgraph that it runs."""
