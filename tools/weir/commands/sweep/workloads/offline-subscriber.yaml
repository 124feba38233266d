version: 1
description: Sensors publish steadily while their subscriber is away for 200 ms.
duration: 600ms
rate: 10k/s
arrivals: constant
size: 100B
drain-rate: 20k/s
offline-at: 100ms
offline-for: 200ms
max-count: 1000
