"""What a process needs of its host: locks, output files, socket addresses and call queues."""
