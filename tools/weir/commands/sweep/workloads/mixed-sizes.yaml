version: 1
description: Mostly small messages, and a few a hundred times larger, against a limit in bytes.
duration: 400ms
rate: 22k/s
sizes: log-normal
size: 1kB
size-sigma: 1.6
max-size: 500kB
drain-rate: 20k/s
max-bytes: 1MiB
