version: 1
description: An agent ships three tenants' logs in batches over a slow link, and one send in ten fails.
phases:
  - {duration: 200ms, rate: 4k/s}
  - {duration: 100ms, rate: 30k/s, arrivals: bursty}
  - {duration: 500ms, rate: 4k/s}
burst-size: 20
priorities: {error: 2%, info: 28%, debug: 70%}
tenants: {noisy: 80%, shop: 15%, billing: 5%}
sizes: log-normal
size: 300B
size-sigma: 0.7
drain-rate: 5MB/s
batch: 64
send-time: 500us
send-failures: 10%
retry-after: 5ms
max-bytes: 256kB
