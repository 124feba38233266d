version: 1
description: Orders arrive steadily, with a rush once a second.
phases:
  - {duration: 900ms, rate: 500/s}
  - {duration: 100ms, rate: 8k/s}
sizes: log-normal
size: 2kB
service-time: 500us
max-count: 500
max-bytes: 2MiB
max-loss: 0.1%
max-age: 500ms
