version: 1
description: A service logs at a trickle, then an incident sets off twenty times as many lines.
phases:
  - {duration: 200ms, rate: 4k/s}
  - {duration: 50ms, rate: 80k/s, arrivals: bursty}
  - {duration: 250ms, rate: 4k/s}
burst-size: 20
sizes: log-normal
size: 200B
size-sigma: 0.6
drain-rate: 20k/s
max-count: 1000
