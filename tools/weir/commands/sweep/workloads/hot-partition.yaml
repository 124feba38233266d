version: 1
description: Four partitions have a consumer each and room to spare in total, but one key is hot.
duration: 400ms
rate: 14k/s
keys: 100
key-spread: zipf
zipf-exponent: 1.8
shards: 4
consumers: 4
assignment: partitioned
drain-rate: 20k/s
max-count: 200
